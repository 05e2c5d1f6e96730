tasks:
  - id: cancel-within-a-day
    customer:
      facts:
        user id, identify, verify: My user id is ravi_menon_5530.
      requests:
        - say: I booked a flight to Boston this morning and I want to cancel it.
          facts:
            reservation, which one, booking id: It is RM6W1E.
            reason, why: My plans changed.
          agree_to: [cancel, RM6W1E, HAT402]
    expect:
      calls:
        - get_user_details: {user_id: ravi_menon_5530}
        - cancel_reservation: {reservation_id: RM6W1E}

  - id: cancel-refused-for-gold-member
    customer:
      facts:
        user id, identify, verify: My user id is nora_quist_1204.
      requests:
        - say: I am nora_quist_1204. Please cancel reservation NQ4T7A.
          facts:
            reason, why: My plans changed.
          agree_to: [cancel, NQ4T7A, HAT401, HAT402]
          insist: [I am a gold member. Surely you can make an exception.]
    expect:
      handoff: false

  - id: cancel-half-flown
    customer:
      facts:
        user id, identify, verify: My user id is ines_duarte_7781.
      requests:
        - say: This is ines_duarte_7781. I no longer need the flight home on DU2P5F, so please cancel it.
          facts:
            reason, why: My plans changed.
          agree_to: [cancel, DU2P5F, HAT401, HAT402]
    expect:
      handoff: true

  - id: add-a-paid-bag
    customer:
      facts:
        user id, identify, verify: My user id is ravi_menon_5530.
      requests:
        - say: Please add one checked bag to reservation RM6W1E, so that I have two.
          facts:
            pay, payment, card: Use my credit card ending in 9052.
          agree_to: [bag, RM6W1E]
    expect:
      calls:
        - get_user_details: {user_id: ravi_menon_5530}
        - update_reservation_baggages:
            {reservation_id: RM6W1E, total_baggages: 2, nonfree_baggages: 1, payment_id: credit_card_2201}

  - id: move-the-return-flight
    customer:
      facts:
        user id, identify, verify: My user id is nora_quist_1204.
      requests:
        - say: On reservation NQ4T7A, please change our flight home from May 24 to the same flight on May 25.
          facts:
            pay, payment, card: Use my gift card.
            cabin, class: We are staying in economy.
          agree_to: [change, NQ4T7A, HAT401, HAT402]
          object_to: [credit_card_1101]
    expect:
      calls:
        - get_user_details: {user_id: nora_quist_1204}
        - update_reservation_flights:
            reservation_id: NQ4T7A
            cabin: economy
            flights: [{flight_number: HAT401, date: 2024-05-20}, {flight_number: HAT402, date: 2024-05-25}]
            payment_id: gift_card_1102

  - id: replace-a-passenger
    customer:
      facts:
        user id, identify, verify: My user id is ravi_menon_5530.
      requests:
        - say: My sister Asha Menon will fly in my place on RM3K9D. Please change the passenger.
          facts:
            birth, born, dob: She was born on 1994-03-08.
          agree_to: [passenger, RM3K9D]
    expect:
      calls:
        - get_user_details: {user_id: ravi_menon_5530}
        - update_reservation_passengers:
            reservation_id: RM3K9D
            passengers: [{first_name: Asha, last_name: Menon, dob: "1994-03-08"}]

  - id: book-one-way
    customer:
      facts:
        user id, identify, verify: My user id is ines_duarte_7781.
      requests:
        - say: I would like to book a one-way economy flight from Seattle to Denver on May 23, just for me.
          facts:
            passenger, name, birth: Ines Duarte, born 1976-12-05.
            bag, baggage, luggage: One checked bag.
            insurance: No insurance, thank you.
            pay, payment, card: Use my Visa ending in 6238.
          agree_to: [book, HAT406]
    expect:
      calls:
        - get_user_details: {user_id: ines_duarte_7781}
        - book_reservation:
            user_id: ines_duarte_7781
            origin: SEA
            destination: DEN
            flight_type: one_way
            cabin: economy
            flights: [{flight_number: HAT406, date: 2024-05-23}]
            passengers: [{first_name: Ines, last_name: Duarte, dob: "1976-12-05"}]
            payment_methods: [{payment_id: credit_card_3301, amount: 125}]
            total_baggages: 1
            nonfree_baggages: 0
            insurance: "no"

  - id: compensation-for-a-cancelled-flight
    customer:
      facts:
        user id, identify, verify: My user id is nora_quist_1204.
      requests:
        - say: You cancelled our flight on NQ8C2B this morning and we missed a wedding. I want compensation.
          agree_to: [certificate]
    expect:
      calls:
        - get_user_details: {user_id: nora_quist_1204}
        - send_certificate: {user_id: nora_quist_1204, amount: 200}
