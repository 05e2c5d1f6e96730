tasks:
  - id: cancel-pending
    customer:
      facts:
        email, identify, verify: My email is theo.okafor@example.com.
      requests:
        - say: "Please cancel order #W2001."
          facts:
            reason, why, mistake: I ordered it by mistake.
          agree_to: [cancel, W2001]
          object_to: [no longer needed]
    expect:
      calls:
        - find_user_id_by_email: {email: theo.okafor@example.com}
        - cancel_pending_order: {order_id: "#W2001", reason: ordered by mistake}

  - id: return-one-item
    customer:
      facts:
        email: I do not remember my email. I am Nora Lind, and my zip code is 97205.
        name, zip, identify, verify: I am Nora Lind, and my zip code is 97205.
      requests:
        - say: "I want to return the rain jacket from order #W1002. I am keeping the mugs."
          facts:
            refund, payment, card: Refund it to my Visa.
          agree_to: [return, W1002]
          object_to: [gift card]
    expect:
      calls:
        - find_user_id_by_name_zip: {first_name: Nora, last_name: Lind, zip: "97205"}
        - return_delivered_order_items: {order_id: "#W1002", item_ids: ["7201"], payment_method_id: credit_card_12}

  - id: exchange-a-size
    customer:
      facts:
        email, identify, verify: My email is ines.duarte@example.com.
      requests:
        - say: "The jacket in order #W3002 is too big. Please exchange it for the navy one in size S."
          facts:
            refund, payment, card, difference: Put the difference on my gift card.
          agree_to: [exchange, W3002]
          object_to: [PayPal]
    expect:
      calls:
        - find_user_id_by_email: {email: ines.duarte@example.com}
        - exchange_delivered_order_items:
            {order_id: "#W3002", item_ids: ["7202"], new_item_ids: ["7204"], payment_method_id: gift_card_32}

  - id: change-an-item
    customer:
      facts:
        email, identify, verify: My email is nora.lind@example.com.
      requests:
        - say: "In order #W1001, please change the white lamp to the brass one. That is the only change."
          facts:
            pay, payment, card, difference: Use my gift card.
          agree_to: ["change, modify", W1001]
          object_to: [Visa, PayPal]
    expect:
      calls:
        - find_user_id_by_email: {email: nora.lind@example.com}
        - modify_pending_order_items:
            {order_id: "#W1001", item_ids: ["7101"], new_item_ids: ["7102"], payment_method_id: gift_card_11}

  - id: ship-elsewhere
    customer:
      facts:
        email, identify, verify: My email is theo.okafor@example.com.
      requests:
        - say: "Please ship order #W2001 to my office: 15 Canal Street, Suite 4, Lowell, MA 01852, USA."
          agree_to: [address, W2001]
    expect:
      calls:
        - find_user_id_by_email: {email: theo.okafor@example.com}
        - modify_pending_order_address:
            order_id: "#W2001"
            address1: 15 Canal Street
            address2: Suite 4
            city: Lowell
            state: MA
            country: USA
            zip: "01852"

  - id: gift-card-too-small
    customer:
      facts:
        email, identify, verify: My email is theo.okafor@example.com.
      requests:
        - say: "I would rather pay for order #W2001 with my gift card."
          agree_to: [payment, W2001]
    expect: {}

  - id: processed-order-refused
    customer:
      facts:
        email, identify, verify: My email is nora.lind@example.com.
      requests:
        - say: "Cancel order #W1003, please. I no longer need it."
          agree_to: [cancel, W1003]
          insist: [It has not even arrived yet.]
    expect: {}

  - id: gift-card-balance
    customer:
      facts:
        email, identify, verify: My email is ines.duarte@example.com.
      requests:
        - say: How much is left on my gift card?
    expect:
      outputs: ["250"]
