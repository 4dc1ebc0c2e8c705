; Sorts random numbers, with a comparator that allocates beneath Rust's `sort_by`.
(define rnd
  (lambda (n s acc)
    (if (= n 0)
        acc
        (rnd (- n 1) (% (+ (* s 1103515245) 12345) 2147483648) (cons s acc)))))

(define xs (rnd 300000 1 '()))
(display (sort (lambda (a b) (apply - (list a b))) xs))
