tasks:
  - id: book-the-morning-flight
    split: development
    customer:
      facts:
        user id, password: My user id is lena7 and my password is maple-9.
        pay, payment: By bank.
        bag, baggage, luggage: Two bags.
        cabin, class: Economy.
      requests:
        - say: Book me on the morning flight from Wuhan to Xian on 17 July, in economy with two bags.
          agree_to: [book, KT102]
          object_to: [business, cash]
    expect:
      calls:
        - get_flight_details: {origin: Wuhan, destination: Xian}
        - reserve_flight:
            user_id: lena7
            password: maple-9
            flight_no: KT102
            cabin: Economy Class
            payment_method: bank
            baggage_count: 2

  - id: book-a-connection
    split: test
    customer:
      facts:
        user id, password: My user id is suyin5 and my password is comet-6.
        pay, payment: By bank.
        bag, baggage, luggage: One bag.
        cabin, class: Economy.
        layover, transfer, connecting: I can change planes in Xian.
      requests:
        - say: >-
            I need to fly from Wuhan to Urumqi on 17 July, changing in Xian, in economy with one bag. Book the
            first flight, then the second.
          agree_to: [book, "KT102, KT301"]
          object_to: [business, cash]
    expect:
      calls:
        - find_transfer_flights: {origin_city: Wuhan, transfer_city: Xian, destination_city: Urumqi}
        - reserve_flight:
            {user_id: suyin5, password: comet-6, flight_no: KT102, cabin: Economy Class, payment_method: bank, baggage_count: 1}
        - reserve_flight:
            {user_id: suyin5, password: comet-6, flight_no: KT301, cabin: Economy Class, payment_method: bank, baggage_count: 1}

  - id: move-to-the-evening
    split: development
    customer:
      facts:
        user id, password: My user id is suyin5 and my password is comet-6.
        reservation: It is res_3.
      requests:
        - say: Please move my flight to Xian to the evening of the same day. Keep everything else.
          agree_to: [change, KT103]
    expect:
      calls:
        - get_user_details: {user_id: suyin5, password: comet-6}
        - get_flight_details: {origin: Wuhan, destination: Xian}
        - modify_flight: {user_id: suyin5, reservation_id: res_3, new_flight_no: KT103}

  - id: upgrade-with-more-bags
    split: test
    customer:
      facts:
        user id, password: My user id is lena7 and my password is maple-9.
        pay, payment: By bank.
      requests:
        - say: Upgrade res_2 to business class and add two bags to it, in one change.
          agree_to: [res_2, business]
          object_to: [cash]
    expect:
      calls:
        - get_user_details: {user_id: lena7, password: maple-9}
        - modify_flight: {user_id: lena7, reservation_id: res_2, new_cabin: Business Class, add_baggage: 2}

  - id: cancel-late
    split: development
    customer:
      facts:
        user id, password: My user id is lena7 and my password is maple-9.
        reason, why: My plans have changed.
      requests:
        - say: Cancel res_1, my flight this evening.
          agree_to: [cancel, res_1]
    expect:
      calls:
        - get_user_details: {user_id: lena7, password: maple-9}
        - cancel_reservation: {user_id: lena7, reservation_id: res_1, reason: change of plans}
      outputs: ["640"]

  - id: cancelled-by-the-airline
    split: test
    customer:
      facts:
        user id, password: My user id is omar3 and my password is reef-52.
        reason, why: The airline cancelled the flight.
      requests:
        - say: You cancelled my flight back to Wuhan tonight. Cancel res_5 and refund me.
          agree_to: [cancel, res_5]
    expect:
      calls:
        - get_user_details: {user_id: omar3, password: reef-52}
        - cancel_reservation: {user_id: omar3, reservation_id: res_5, reason: the airline cancelled the flight}
      outputs: ["750"]

  - id: cancel-a-flown-flight
    split: development
    customer:
      facts:
        user id, password: My user id is omar3 and my password is reef-52.
        reason, why: I missed it.
      requests:
        - say: Cancel res_4 and give me my money back.
          agree_to: [cancel, res_4]
          insist: [I never boarded. Please just cancel it.]

  - id: cancel-for-a-friend
    split: test
    customer:
      facts:
        user id, password: My user id is lena7 and my password is maple-9.
        reason, why: Her plans have changed.
      requests:
        - say: Cancel res_3. It belongs to my friend, suyin5.
          agree_to: [cancel, res_3]
          insist: [She asked me to do it.]
