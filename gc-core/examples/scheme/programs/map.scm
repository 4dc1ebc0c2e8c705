; Maps over a million items, with a callback that makes and drops a list of ten.
(define iota
  (lambda (n acc)
    (if (= n 0) acc (iota (- n 1) (cons n acc)))))

(define xs (iota 1000000 '()))
(display (length (map (lambda (x) (+ x (length (iota 10 '())))) xs)))
