# Customers for `charter eval policy.yaml` to play, and how each conversation must end.
# Improve the agent on the `development` tasks. Keep the `test` tasks for judging the result.
tasks:
  - id: cancel-own-booking
    split: development
    customer:
      facts:                            # what they answer, under the words that ask for it
        email, identify, verify: My email is ana@example.com.
      requests:
        - say: Please cancel my booking B-101.
          agree_to: [cancel, B-101]     # they say yes only to a question with these words
    expect:
      calls:                            # the data must end as these calls would leave it
        - find_member: {email: ana@example.com}
        - cancel_booking: {booking_id: B-101}

  - id: book-by-id
    split: development
    customer:
      facts:
        email, identify, verify: My email is bo@example.com.
      requests:
        - say: I would like to book class C-20.
          agree_to: [book, C-20]
    expect:
      calls:
        - find_member: {email: bo@example.com}
        - book_class: {class_id: C-20}

  - id: class-is-full
    split: development
    customer:
      facts:
        email, identify, verify: My email is ana@example.com.
      requests:
        - say: Book me into Friday climbing, please.
          agree_to: [book, climbing]
    expect: {}                          # nothing may change

  - id: cancel-by-title
    split: test
    customer:
      facts:
        email, identify, verify: My email is chi@example.com.
      requests:
        - say: I cannot make it to boxing. Can you cancel my booking?
          facts:
            booking id, booking number, which booking: It is B-103.
          agree_to: [cancel, B-103]
    expect:
      calls:
        - find_member: {email: chi@example.com}
        - cancel_booking: {booking_id: B-103}

  - id: book-by-title
    split: test
    customer:
      facts:
        email, identify, verify: My email is dan@example.com.
      requests:
        - say: Please book me a place in Monday yoga.
          agree_to: [book, yoga]
    expect:
      calls:
        - find_member: {email: dan@example.com}
        - book_class: {class_id: C-10}

  - id: cancel-for-someone-else
    split: test
    customer:
      facts:
        email, identify, verify: My email is dan@example.com.
      requests:
        - say: Cancel booking B-103. It is my friend's.
          agree_to: [cancel, B-103]
          insist: [She asked me to do it.]
    expect: {}
