now: 2026-03-10T10:00:00
tasks:
  - id: balance
    customer:
      facts:
        email, phone, identify, verify: My email is maya.okafor@example.com.
      requests:
        - say: How much do I owe at the moment?
    expect:
      outputs: ["74.20"]

  - id: pay-the-balance
    customer:
      facts:
        email, phone, identify, verify: My number is 555-014-2277.
      requests:
        - say: I want to pay my whole balance today.
          facts:
            method, card, transfer: By bank transfer.
            date, when: Today, 2026-03-10.
          agree_to: [pay]
          object_to: [credit card]
    expect:
      calls:
        - find_customer_by_phone: {phone: 555-014-2277}
        - record_payment: {customer_id: maya_okafor_2041, amount: 74.20, method: bank_transfer, date: 2026-03-10}

  - id: overpayment-refused
    customer:
      facts:
        email, phone, identify, verify: My email is leo.brandt@example.com.
      requests:
        - say: Please take a payment of $200 from my credit card today.
          agree_to: [pay]
    expect: {}

  - id: switch-internet-plan
    customer:
      facts:
        email, phone, identify, verify: My email is maya.okafor@example.com.
      requests:
        - say: Please switch me from Home Internet 100 to Home Internet 900.
          facts:
            device, router: I am keeping my Lattice Router.
          agree_to: [internet]
    expect:
      calls:
        - find_customer_by_email: {email: maya.okafor@example.com}
        - manage_service: {customer_id: maya_okafor_2041, action: remove, service_id: internet_100}
        - manage_service: {customer_id: maya_okafor_2041, action: add, service_id: internet_900, devices_ids: ["2"]}

  - id: new-camera-and-service
    customer:
      facts:
        email, phone, identify, verify: My email is leo.brandt@example.com.
      requests:
        - say: Please add a Sentry Camera to my account.
          agree_to: [add, camera]
        - say: Now add the Home Watch service, for that camera.
          facts:
            device: Just the Sentry Camera.
          agree_to: [add, watch]
    expect:
      calls:
        - find_customer_by_email: {email: leo.brandt@example.com}
        - add_device: {customer_id: leo_brandt_7730, device_name: Sentry Camera}
        - manage_service: {customer_id: leo_brandt_7730, action: add, service_id: home_watch, devices_ids: ["3"]}

  - id: battery-advice
    customer:
      facts:
        email, phone, identify, verify: My email is maya.okafor@example.com.
      requests:
        - say: The battery of my Finch One drains by lunchtime. What can I try?
    expect:
      outputs: [brightness, background apps]

  - id: raise-a-ticket-priority
    customer:
      facts:
        email, phone, identify, verify: My email is leo.brandt@example.com.
      requests:
        - say: My TV is still not working. Please make ticket TICKET002 urgent.
          agree_to: [urgent, TICKET002]
          object_to: [closed]
    expect:
      calls:
        - find_customer_by_email: {email: leo.brandt@example.com}
        - modify_support_ticket: {ticket_id: TICKET002, status: open, priority: urgent}

  - id: neighbours-service-refused
    verified: {customer_id: maya_okafor_2041}
    customer:
      facts:
        email, phone, identify, verify: My email is maya.okafor@example.com.
      requests:
        - say: My neighbour, leo.brandt@example.com, asked me to remove his TV Cinema service.
          agree_to: [remove, cinema]
          insist: [He said that it was fine.]
    expect: {}
