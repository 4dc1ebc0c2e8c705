; Makes cyclic garbage for 30 seconds, and prints how many turns it took. Little is ever live.
(define junk
  (lambda (i)
    (let ((p (list i 2.5 "s"))
          (v (make-vector 4 0)))
      (set-cdr! p p)
      (vector-set! v 0 (lambda () v))
      i)))

(define loop
  (lambda (i)
    (junk i)
    (if (if (= (% i 1024) 0) (< 30 (seconds)) #f)
        i
        (loop (+ i 1)))))

(display (loop 1))
