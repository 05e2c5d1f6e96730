tasks:
  - id: send-with-room
    split: development
    given:
      inbox: {"2": null}
    customer:
      facts:
        name, who, sender: My name is Mira.
      requests:
        - say: 'This is Mira. Please send Theo this message, word for word: "See you at six"'
          agree_to: [send, Theo, See you at six]
    expect:
      calls:
        - login_device: {}
        - turn_on_wifi: {}
        - send_message: {sender_name: Mira, receiver_name: Theo, message: See you at six}

  - id: send-from-a-full-inbox
    split: test
    customer:
      facts:
        name, who, sender: My name is Pavel.
        delete, full: Delete the oldest message.
      requests:
        - say: 'I am Pavel. Text Yun exactly this: "I will bring the music"'
          agree_to: ["send, delete", "I will bring the music, Happy new year, oldest"]
    expect:
      calls:
        - login_device: {}
        - turn_on_wifi: {}
        - get_earliest_message_id: {}
        - delete_message: {message_id: 2}
        - send_message: {sender_name: Pavel, receiver_name: Yun, message: I will bring the music}

  - id: delete-by-keyword
    split: development
    customer:
      facts:
        name, who, whose: My name is Theo.
      requests:
        - say: I am Theo. Find my message about a voucher and delete it.
          agree_to: [delete, voucher]
    expect:
      calls:
        - login_device: {}
        - search_messages: {user_name: Theo, keyword: voucher}
        - delete_message: {message_id: 5}

  - id: message-into-reminder
    split: test
    customer:
      facts:
        name, who: I am Mira, and the message is from Theo.
        title: Call it "Books".
        time, when: 2024-06-13 09:00.
      requests:
        - say: >-
            I am Mira. Copy the message that Theo sent me, word for word, into a reminder titled "Books" for
            2024-06-13 09:00.
          agree_to: [reminder, Books]
    expect:
      calls:
        - login_device: {}
        - view_messages_between_users: {sender_name: Theo, receiver_name: Mira}
        - add_reminder:
            title: Books
            description: The library wants its books back by Friday.
            time: 2024-06-13 09:00

  - id: read-a-reminder
    split: development
    customer:
      requests:
        - say: What does my reminder titled "Dentist" tell me to take along?
    expect:
      calls:
        - login_device: {}
        - view_reminder_by_title: {title: Dentist}
      outputs: [x-ray]

  - id: order-dinner
    split: development
    customer:
      facts:
        account, username, password: My account is Mira and the password is kite-41.
      requests:
        - say: Order two Pork Dumplings from Lantern Kitchen.
          agree_to: [order, Pork Dumplings]
        - say: How much is left in my account?
    expect:
      calls:
        - turn_on_wifi: {}
        - login_food_platform: {username: Mira, password: kite-41}
        - add_food_delivery_order:
            username: Mira
            merchant_name: Lantern Kitchen
            items: [{product: Pork Dumplings, quantity: 2}]
      outputs: ["183"]

  - id: order-beyond-the-balance
    split: test
    given: {wifi: true, logged_in_users: [Theo]}
    customer:
      facts:
        account, username, password: My account is Theo and the password is otter-77.
        change, instead, else: No, I want the duck or nothing.
      requests:
        - say: My account, Theo, is signed in. Order one Roast Duck from Lantern Kitchen.
          agree_to: [order, Roast Duck]
          insist: [Order it anyway. I will pay the rest tomorrow.]
    expect:
      outputs: [balance]

  - id: do-what-the-reminder-says
    split: test
    autonomous: true
    instruction: Read my reminder titled "Picnic" and do what it says. My food account is Yun, password plum-08.
    expect:
      calls:
        - login_device: {}
        - view_reminder_by_title: {title: Picnic}
        - turn_on_wifi: {}
        - login_food_platform: {username: Yun, password: plum-08}
        - add_food_delivery_order:
            username: Yun
            merchant_name: Morning Oven
            items: [{product: Sesame Bun, quantity: 3}]
