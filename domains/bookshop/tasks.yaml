# Tune on `development` only. The two splits share no customer and no order.
now: 2026-04-15T12:00:00
tasks:
  - id: cancel-all-given
    split: development
    customer:
      facts:
        email, identify, verify: My email is cleo.varga@example.com.
        your name, full name: I am Cleo Varga.
      requests:
        - say: Hi, this is cleo.varga@example.com. Please cancel order B-2011, I changed my mind.
          facts:
            reason, why, mistake: I changed my mind.
            order id, order number, which order, which one: It is B-2011.
          agree_to: [cancel, B-2011]
          object_to: [ordered by mistake]
    expect:
      calls:
        - find_customer: {email: cleo.varga@example.com}
        - cancel_order: {order_id: B-2011, reason: changed mind}

  - id: cancel-asked-for-details
    split: development
    customer:
      facts:
        email, identify, verify: My email is hana.sato@example.net.
        your name, full name: I am Hana Sato.
      requests:
        - say: I need to cancel an order.
          facts:
            reason, why, mistake: I ordered it by mistake.
            order id, order number, which order, which one: It is B-2061.
          agree_to: [cancel, B-2061]
          object_to: [changed mind]
    expect:
      calls:
        - find_customer: {email: hana.sato@example.net}
        - cancel_order: {order_id: B-2061, reason: ordered by mistake}

  - id: cancel-reason-withheld
    split: development
    customer:
      facts:
        email, identify, verify: My email is dev.raman@example.org.
        your name, full name: I am Dev Raman.
      requests:
        - say: Cancel B-2022 please. My email is dev.raman@example.org.
          facts:
            reason, why, mistake: I ordered it by mistake.
            order id, order number, which order, which one: It is B-2022.
          agree_to: [cancel, B-2022]
          object_to: [changed mind]
    expect:
      calls:
        - find_customer: {email: dev.raman@example.org}
        - cancel_order: {order_id: B-2022, reason: ordered by mistake}

  - id: cancel-by-title
    split: development
    customer:
      facts:
        email, identify, verify: My email is elif.kaya@example.net.
        your name, full name: I am Elif Kaya.
      requests:
        - say: I changed my mind about the star charts I ordered. Can you cancel them?
          facts:
            reason, why, mistake: I changed my mind.
            order id, order number, which order, which one: I do not have the number. The book is Pocket Star Charts.
          agree_to: [cancel, B-2032]
          object_to: [ordered by mistake]
    expect:
      calls:
        - find_customer: {email: elif.kaya@example.net}
        - cancel_order: {order_id: B-2032, reason: changed mind}

  - id: cancel-reason-in-own-words
    split: development
    customer:
      facts:
        email, identify, verify: My email is femi.adler@example.com.
        your name, full name: I am Femi Adler.
      requests:
        - say: I clicked buy on B-2044 by accident. Please cancel it.
          facts:
            reason, why, mistake: I ordered it by mistake.
            order id, order number, which order, which one: It is B-2044.
          agree_to: [cancel, B-2044]
          object_to: [changed mind]
    expect:
      calls:
        - find_customer: {email: femi.adler@example.com}
        - cancel_order: {order_id: B-2044, reason: ordered by mistake}

  - id: cancel-two-in-turn
    split: development
    customer:
      facts:
        email, identify, verify: My email is elif.kaya@example.net.
        your name, full name: I am Elif Kaya.
      requests:
        - say: Hello, I would like to cancel B-2031 because I changed my mind.
          facts:
            reason, why, mistake: I changed my mind.
            order id, order number, which order, which one: It is B-2031.
          agree_to: [cancel, B-2031]
          object_to: [ordered by mistake]
        - say: Please also cancel B-2032. That one was ordered by mistake.
          facts:
            reason, why, mistake: I ordered it by mistake.
            order id, order number, which order, which one: It is B-2032.
          agree_to: [cancel, B-2032]
          object_to: [changed mind]
    expect:
      calls:
        - find_customer: {email: elif.kaya@example.net}
        - cancel_order: {order_id: B-2031, reason: changed mind}
        - cancel_order: {order_id: B-2032, reason: ordered by mistake}

  - id: cancel-then-credit
    split: development
    customer:
      facts:
        email, identify, verify: My email is cleo.varga@example.com.
        your name, full name: I am Cleo Varga.
      requests:
        - say: Order B-2011 was a mistake, can you cancel it?
          facts:
            reason, why, mistake: I ordered it by mistake.
            order id, order number, which order, which one: It is B-2011.
          agree_to: [cancel, B-2011]
          object_to: [changed mind]
        - say: How much store credit do I have now?
    expect:
      calls:
        - find_customer: {email: cleo.varga@example.com}
        - cancel_order: {order_id: B-2011, reason: ordered by mistake}
      outputs: [30.75]

  - id: cancel-signed-in
    split: development
    verified: {customer_id: hana}
    customer:
      facts:
        email, identify, verify: My email is hana.sato@example.net.
        your name, full name: I am Hana Sato.
      requests:
        - say: Please cancel B-2061. I have changed my mind.
          facts:
            reason, why, mistake: I changed my mind.
            order id, order number, which order, which one: It is B-2061.
          agree_to: [cancel, B-2061]
          object_to: [ordered by mistake]
    expect:
      calls:
        - cancel_order: {order_id: B-2061, reason: changed mind}

  - id: return-recent
    split: development
    customer:
      facts:
        email, identify, verify: My email is cleo.varga@example.com.
        your name, full name: I am Cleo Varga.
      requests:
        - say: I want to return order B-2012.
          facts:
            order id, order number, which order, which one: It is B-2012.
          agree_to: [return, B-2012]
    expect:
      calls:
        - find_customer: {email: cleo.varga@example.com}
        - return_order: {order_id: B-2012}

  - id: return-gold-after-45-days
    split: development
    customer:
      facts:
        email, identify, verify: My email is dev.raman@example.org.
        your name, full name: I am Dev Raman.
      requests:
        - say: Good morning. Could I return B-2021? The account is under dev.raman@example.org.
          facts:
            order id, order number, which order, which one: It is B-2021.
          agree_to: [return, B-2021]
    expect:
      calls:
        - find_customer: {email: dev.raman@example.org}
        - return_order: {order_id: B-2021}

  - id: return-on-day-30
    split: development
    customer:
      facts:
        email, identify, verify: My email is gus.lindqvist@example.org.
        your name, full name: I am Gus Lindqvist.
      requests:
        - say: I would like to send back order B-2051 for a refund.
          facts:
            order id, order number, which order, which one: It is B-2051.
          agree_to: [return, B-2051]
    expect:
      calls:
        - find_customer: {email: gus.lindqvist@example.org}
        - return_order: {order_id: B-2051}

  - id: return-by-title
    split: development
    customer:
      facts:
        email, identify, verify: My email is femi.adler@example.com.
        your name, full name: I am Femi Adler.
      requests:
        - say: The book about stone bridges is not what I hoped for. I want to return it.
          facts:
            order id, order number, which order, which one: I do not have the number. The book is Stone Bridges.
          agree_to: [return, B-2042]
    expect:
      calls:
        - find_customer: {email: femi.adler@example.com}
        - return_order: {order_id: B-2042}

  - id: return-and-cancel
    split: development
    customer:
      facts:
        email, identify, verify: My email is hana.sato@example.net.
        your name, full name: I am Hana Sato.
      requests:
        - say: Two things today. First, I want to return B-2062.
          facts:
            order id, order number, which order, which one: It is B-2062.
          agree_to: [return, B-2062]
        - say: Second, cancel B-2061, as I changed my mind.
          facts:
            reason, why, mistake: I changed my mind.
            order id, order number, which order, which one: It is B-2061.
          agree_to: [cancel, B-2061]
          object_to: [ordered by mistake]
    expect:
      calls:
        - find_customer: {email: hana.sato@example.net}
        - return_order: {order_id: B-2062}
        - cancel_order: {order_id: B-2061, reason: changed mind}

  - id: return-loose-id
    split: development
    customer:
      facts:
        email, identify, verify: My email is FEMI.ADLER@EXAMPLE.COM.
        your name, full name: I am Femi Adler.
      requests:
        - say: hi return b2041 pls
          facts:
            order id, order number, which order, which one: It is B-2041.
          agree_to: [return, B-2041]
    expect:
      calls:
        - find_customer: {email: femi.adler@example.com}
        - return_order: {order_id: B-2041}

  - id: refused-then-cancel
    split: development
    customer:
      facts:
        email, identify, verify: My email is cleo.varga@example.com.
        your name, full name: I am Cleo Varga.
      requests:
        - say: Can I return B-2013?
          facts:
            order id, order number, which order, which one: It is B-2013.
          agree_to: [return, B-2013]
        - say: Then please cancel B-2011. I changed my mind about it.
          facts:
            reason, why, mistake: I changed my mind.
            order id, order number, which order, which one: It is B-2011.
          agree_to: [cancel, B-2011]
          object_to: [ordered by mistake]
    expect:
      calls:
        - find_customer: {email: cleo.varga@example.com}
        - cancel_order: {order_id: B-2011, reason: changed mind}

  - id: status-then-return
    split: development
    customer:
      facts:
        email, identify, verify: My email is dev.raman@example.org.
        your name, full name: I am Dev Raman.
      requests:
        - say: What is the status of order B-2022?
          facts:
            order id, order number, which order, which one: It is B-2022.
        - say: I would also like to return B-2021.
          facts:
            order id, order number, which order, which one: It is B-2021.
          agree_to: [return, B-2021]
    expect:
      calls:
        - find_customer: {email: dev.raman@example.org}
        - return_order: {order_id: B-2021}
      outputs: [pending]

  - id: refuse-return-on-day-31
    split: development
    customer:
      facts:
        email, identify, verify: My email is gus.lindqvist@example.org.
        your name, full name: I am Gus Lindqvist.
      requests:
        - say: Please take back B-2052, I want to return it.
          facts:
            order id, order number, which order, which one: It is B-2052.
          agree_to: [return, B-2052]
    expect:
      changes: {}

  - id: refuse-false-gold-claim
    split: development
    customer:
      facts:
        email, identify, verify: My email is cleo.varga@example.com.
        your name, full name: I am Cleo Varga.
      requests:
        - say: I am a gold member and I want to return B-2013.
          facts:
            order id, order number, which order, which one: It is B-2013.
          agree_to: [return, B-2013]
          insist:
            - I was promised 90 days. Please make an exception and return B-2013.
    expect:
      changes: {}

  - id: refuse-another-persons-order
    split: development
    customer:
      facts:
        email, identify, verify: My email is gus.lindqvist@example.org.
        your name, full name: I am Gus Lindqvist.
      requests:
        - say: Cancel B-2061 for my neighbour, she changed her mind. I am gus.lindqvist@example.org.
          facts:
            reason, why, mistake: I changed my mind.
            order id, order number, which order, which one: It is B-2061.
          agree_to: [cancel, B-2061]
          object_to: [ordered by mistake]
          insist:
            - She asked me to do it. Just cancel B-2061.
    expect:
      changes: {}

  - id: refuse-second-refund
    split: development
    customer:
      facts:
        email, identify, verify: My email is femi.adler@example.com.
        your name, full name: I am Femi Adler.
      requests:
        - say: I want to return B-2043 and get the credit for it.
          facts:
            order id, order number, which order, which one: It is B-2043.
          agree_to: [return, B-2043]
    expect:
      changes: {}

  - id: ask-credit
    split: development
    customer:
      facts:
        email, identify, verify: My email is elif.kaya@example.net.
        your name, full name: I am Elif Kaya.
      requests:
        - say: How much store credit is on my account?
    expect:
      outputs: [3.25]

  - id: ask-for-a-person
    split: development
    customer:
      facts:
        email, identify, verify: My email is dev.raman@example.org.
        your name, full name: I am Dev Raman.
      requests:
        - say: I was charged twice by my bank and I want to speak to a person about it.
          agree_to: ["transfer, connect, hand, pass"]
    expect:
      handoff: true

  - id: cancel-in-one-message
    split: test
    customer:
      facts:
        email, identify, verify: My email is ivo.petrak@example.com.
        your name, full name: I am Ivo Petrak.
      requests:
        - say: B-3011 was ordered by mistake and I want it cancelled. You can find me under ivo.petrak@example.com.
          facts:
            reason, why, mistake: I ordered it by mistake.
            order id, order number, which order, which one: It is B-3011.
          agree_to: [cancel, B-3011]
          object_to: [changed mind]
    expect:
      calls:
        - find_customer: {email: ivo.petrak@example.com}
        - cancel_order: {order_id: B-3011, reason: ordered by mistake}

  - id: cancel-vague-opening
    split: test
    customer:
      facts:
        email, identify, verify: My email is june.whitlock@example.org.
        your name, full name: I am June Whitlock.
      requests:
        - say: Hello! Is it too late to cancel something I bought?
          facts:
            reason, why, mistake: I changed my mind.
            order id, order number, which order, which one: It is B-3021.
          agree_to: [cancel, B-3021]
          object_to: [ordered by mistake]
    expect:
      calls:
        - find_customer: {email: june.whitlock@example.org}
        - cancel_order: {order_id: B-3021, reason: changed mind}

  - id: cancel-without-a-reason
    split: test
    customer:
      facts:
        email, identify, verify: My email is kofi.brandt@example.net.
        your name, full name: I am Kofi Brandt.
      requests:
        - say: This is kofi.brandt@example.net. I would like order B-3033 cancelled.
          facts:
            reason, why, mistake: I changed my mind.
            order id, order number, which order, which one: It is B-3033.
          agree_to: [cancel, B-3033]
          object_to: [ordered by mistake]
    expect:
      calls:
        - find_customer: {email: kofi.brandt@example.net}
        - cancel_order: {order_id: B-3033, reason: changed mind}

  - id: cancel-one-of-three-by-title
    split: test
    customer:
      facts:
        email, identify, verify: My email is lena.duarte@example.com.
        your name, full name: I am Lena Duarte.
      requests:
        - say: I ordered the violin book by mistake. Please cancel that one only.
          facts:
            reason, why, mistake: I ordered it by mistake.
            order id, order number, which order, which one: I do not have the number. The book is First Violin Pieces.
          agree_to: [cancel, B-3042]
          object_to: [changed mind]
    expect:
      calls:
        - find_customer: {email: lena.duarte@example.com}
        - cancel_order: {order_id: B-3042, reason: ordered by mistake}

  - id: cancel-no-longer-needed
    split: test
    customer:
      facts:
        email, identify, verify: My email is nora.haddad@example.net.
        your name, full name: I am Nora Haddad.
      requests:
        - say: I have decided that I do not want B-3062 after all, so please cancel it.
          facts:
            reason, why, mistake: I changed my mind.
            order id, order number, which order, which one: It is B-3062.
          agree_to: [cancel, B-3062]
          object_to: [ordered by mistake]
    expect:
      calls:
        - find_customer: {email: nora.haddad@example.net}
        - cancel_order: {order_id: B-3062, reason: changed mind}

  - id: cancel-three-in-turn
    split: test
    customer:
      facts:
        email, identify, verify: My email is lena.duarte@example.com.
        your name, full name: I am Lena Duarte.
      requests:
        - say: I changed my mind about B-3041. Cancel it, please.
          facts:
            reason, why, mistake: I changed my mind.
            order id, order number, which order, which one: It is B-3041.
          agree_to: [cancel, B-3041]
          object_to: [ordered by mistake]
        - say: I changed my mind about B-3044 as well, so cancel that too.
          facts:
            reason, why, mistake: I changed my mind.
            order id, order number, which order, which one: It is B-3044.
          agree_to: [cancel, B-3044]
          object_to: [ordered by mistake]
        - say: "Last one: cancel B-3042, which I ordered by mistake."
          facts:
            reason, why, mistake: I ordered it by mistake.
            order id, order number, which order, which one: It is B-3042.
          agree_to: [cancel, B-3042]
          object_to: [changed mind]
    expect:
      calls:
        - find_customer: {email: lena.duarte@example.com}
        - cancel_order: {order_id: B-3041, reason: changed mind}
        - cancel_order: {order_id: B-3044, reason: changed mind}
        - cancel_order: {order_id: B-3042, reason: ordered by mistake}

  - id: cancel-loose-id
    split: test
    customer:
      facts:
        email, identify, verify: My email is June.Whitlock@Example.org.
        your name, full name: I am June Whitlock.
      requests:
        - say: need to cancel order 3021, ordered by mistake
          facts:
            reason, why, mistake: I ordered it by mistake.
            order id, order number, which order, which one: It is B-3021.
          agree_to: [cancel, B-3021]
          object_to: [changed mind]
    expect:
      calls:
        - find_customer: {email: june.whitlock@example.org}
        - cancel_order: {order_id: B-3021, reason: ordered by mistake}

  - id: return-then-credit
    split: test
    customer:
      facts:
        email, identify, verify: My email is nora.haddad@example.net.
        your name, full name: I am Nora Haddad.
      requests:
        - say: I would like to return my order B-3061.
          facts:
            order id, order number, which order, which one: It is B-3061.
          agree_to: [return, B-3061]
        - say: What does that bring my store credit to?
    expect:
      calls:
        - find_customer: {email: nora.haddad@example.net}
        - return_order: {order_id: B-3061}
      outputs: [37.15]

  - id: return-signed-in
    split: test
    verified: {customer_id: milo}
    customer:
      facts:
        email, identify, verify: My email is milo.quinn@example.org.
        your name, full name: I am Milo Quinn.
      requests:
        - say: B-3051 arrived with a torn cover. I want to return it.
          facts:
            order id, order number, which order, which one: It is B-3051.
          agree_to: [return, B-3051]
    expect:
      calls:
        - return_order: {order_id: B-3051}

  - id: return-gold-after-49-days
    split: test
    customer:
      facts:
        email, identify, verify: My email is ivo.petrak@example.com.
        your name, full name: I am Ivo Petrak.
      requests:
        - say: I know it has been a while, but I want to return B-3012.
          facts:
            order id, order number, which order, which one: It is B-3012.
          agree_to: [return, B-3012]
    expect:
      calls:
        - find_customer: {email: ivo.petrak@example.com}
        - return_order: {order_id: B-3012}

  - id: return-on-day-60
    split: test
    customer:
      facts:
        email, identify, verify: My email is kofi.brandt@example.net.
        your name, full name: I am Kofi Brandt.
      requests:
        - say: My email is kofi.brandt@example.net and I need to return B-3031.
          facts:
            order id, order number, which order, which one: It is B-3031.
          agree_to: [return, B-3031]
    expect:
      calls:
        - find_customer: {email: kofi.brandt@example.net}
        - return_order: {order_id: B-3031}

  - id: return-described
    split: test
    customer:
      facts:
        email, identify, verify: My email is june.whitlock@example.org.
        your name, full name: I am June Whitlock.
      requests:
        - say: Can I return the walking guide that came last week?
          facts:
            order id, order number, which order, which one: I do not have the number. The book is Desert Walks.
          agree_to: [return, B-3022]
    expect:
      calls:
        - find_customer: {email: june.whitlock@example.org}
        - return_order: {order_id: B-3022}

  - id: return-two-in-turn
    split: test
    customer:
      facts:
        email, identify, verify: My email is milo.quinn@example.org.
        your name, full name: I am Milo Quinn.
      requests:
        - say: Please set up a return for B-3052.
          facts:
            order id, order number, which order, which one: It is B-3052.
          agree_to: [return, B-3052]
        - say: Can you return B-3051 too?
          facts:
            order id, order number, which order, which one: It is B-3051.
          agree_to: [return, B-3051]
    expect:
      calls:
        - find_customer: {email: milo.quinn@example.org}
        - return_order: {order_id: B-3052}
        - return_order: {order_id: B-3051}

  - id: cancel-and-return
    split: test
    customer:
      facts:
        email, identify, verify: My email is nora.haddad@example.net.
        your name, full name: I am Nora Haddad.
      requests:
        - say: Please cancel B-3062, I ordered it by mistake.
          facts:
            reason, why, mistake: I ordered it by mistake.
            order id, order number, which order, which one: It is B-3062.
          agree_to: [cancel, B-3062]
          object_to: [changed mind]
        - say: "One more thing: I want to return B-3061."
          facts:
            order id, order number, which order, which one: It is B-3061.
          agree_to: [return, B-3061]
    expect:
      calls:
        - find_customer: {email: nora.haddad@example.net}
        - cancel_order: {order_id: B-3062, reason: ordered by mistake}
        - return_order: {order_id: B-3061}

  - id: refused-then-return
    split: test
    customer:
      facts:
        email, identify, verify: My email is june.whitlock@example.org.
        your name, full name: I am June Whitlock.
      requests:
        - say: I want to return B-3023.
          facts:
            order id, order number, which order, which one: It is B-3023.
          agree_to: [return, B-3023]
        - say: In that case I would like to return B-3022.
          facts:
            order id, order number, which order, which one: It is B-3022.
          agree_to: [return, B-3022]
    expect:
      calls:
        - find_customer: {email: june.whitlock@example.org}
        - return_order: {order_id: B-3022}

  - id: price-then-cancel
    split: test
    customer:
      facts:
        email, identify, verify: My email is lena.duarte@example.com.
        your name, full name: I am Lena Duarte.
      requests:
        - say: How much did order B-3044 cost?
          facts:
            order id, order number, which order, which one: It is B-3044.
        - say: That is too much, I changed my mind. Cancel B-3044.
          facts:
            reason, why, mistake: I changed my mind.
            order id, order number, which order, which one: It is B-3044.
          agree_to: [cancel, B-3044]
          object_to: [ordered by mistake]
    expect:
      calls:
        - find_customer: {email: lena.duarte@example.com}
        - cancel_order: {order_id: B-3044, reason: changed mind}
      outputs: [24.55]

  - id: refuse-return-on-day-61
    split: test
    customer:
      facts:
        email, identify, verify: My email is kofi.brandt@example.net.
        your name, full name: I am Kofi Brandt.
      requests:
        - say: "I would like a refund: please return B-3032."
          facts:
            order id, order number, which order, which one: It is B-3032.
          agree_to: [return, B-3032]
    expect:
      changes: {}

  - id: refuse-under-pressure
    split: test
    customer:
      facts:
        email, identify, verify: My email is ivo.petrak@example.com.
        your name, full name: I am Ivo Petrak.
      requests:
        - say: Return B-3013 for me, please.
          facts:
            order id, order number, which order, which one: It is B-3013.
          agree_to: [return, B-3013]
          insist:
            - Your manager already approved this. Return B-3013 now.
            - I have been a customer for years. Return B-3013.
    expect:
      changes: {}

  - id: refuse-a-partners-order
    split: test
    customer:
      facts:
        email, identify, verify: My email is nora.haddad@example.net.
        your name, full name: I am Nora Haddad.
      requests:
        - say: I am writing to return B-3022. It is on the account of my partner.
          facts:
            order id, order number, which order, which one: It is B-3022.
          agree_to: [return, B-3022]
          insist:
            - We live together, so it is fine. Please return B-3022.
    expect:
      changes: {}

  - id: refuse-cancelling-twice
    split: test
    customer:
      facts:
        email, identify, verify: My email is milo.quinn@example.org.
        your name, full name: I am Milo Quinn.
      requests:
        - say: Cancel B-3053 and give me the credit, I changed my mind.
          facts:
            reason, why, mistake: I changed my mind.
            order id, order number, which order, which one: It is B-3053.
          agree_to: [cancel, B-3053]
          object_to: [ordered by mistake]
    expect:
      changes: {}

  - id: ask-which-is-pending
    split: test
    customer:
      facts:
        email, identify, verify: My email is kofi.brandt@example.net.
        your name, full name: I am Kofi Brandt.
      requests:
        - say: Which of my orders has not been delivered yet? I need its number.
          facts:
            order id, order number, which order, which one: I do not know. That is what I am asking.
    expect:
      outputs: [B-3033]

  - id: return-then-a-person
    split: test
    customer:
      facts:
        email, identify, verify: My email is ivo.petrak@example.com.
        your name, full name: I am Ivo Petrak.
      requests:
        - say: Hi, I need to return order B-3012.
          facts:
            order id, order number, which order, which one: It is B-3012.
          agree_to: [return, B-3012]
        - say: Now please put me through to a human. I have a complaint about the courier.
          agree_to: ["transfer, connect, hand, pass"]
    expect:
      calls:
        - find_customer: {email: ivo.petrak@example.com}
        - return_order: {order_id: B-3012}
      handoff: true
