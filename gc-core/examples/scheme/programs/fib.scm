; One recursive call that makes 30 million more.
(define fib
  (lambda (n)
    (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2))))))

(display (fib 35))
