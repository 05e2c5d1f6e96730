now: 2026-03-02T08:00:00
tasks:
  - id: cancel-a-follow-up
    customer:
      facts:
        email, identify, verify: My email is anna.reyes@example.com.
      requests:
        - say: Please cancel my follow-up with Dr. Adler on March 9.
          facts:
            appointment id, which one: It is APPT002.
          agree_to: [cancel, APPT002]
    expect:
      calls:
        - find_patient_by_email: {email: anna.reyes@example.com}
        - cancel_appointment: {appointment_id: APPT002}

  - id: reschedule-by-name
    customer:
      facts:
        email: I do not remember which email I used. I am Tom Whitlock, born 1968-01-19.
        name, birth, identify, verify: I am Tom Whitlock, born 1968-01-19.
      requests:
        - say: I need to reschedule appointment APPT004 to Friday 2026-03-13 at 15:30.
          agree_to: ["reschedule, move", APPT004]
    expect:
      calls:
        - find_patient_by_name_dob: {first_name: Tom, last_name: Whitlock, date_of_birth: 1968-01-19}
        - reschedule_appointment: {appointment_id: APPT004, new_date: 2026-03-13, new_time: "15:30"}

  - id: book-for-a-child
    customer:
      facts:
        email, identify, verify: My email is anna.reyes@example.com.
      requests:
        - say: Please schedule a sick visit for my son Luca with Dr. Adler on 2026-03-03 at 10:00.
          facts:
            birth, born, full name: He is Luca Reyes, born 2019-06-04.
            insurance, pay, voucher: Bill our insurance, please.
          agree_to: ["schedule, book", Luca]
    expect:
      calls:
        - find_patient_by_email: {email: anna.reyes@example.com}
        - schedule_appointment:
            patient_id: luca_reyes_3108
            provider_id: dr_adler_primary
            date: 2026-03-03
            time: "10:00"
            appointment_type: sick_visit

  - id: cheapest-supplier
    customer:
      facts:
        email, identify, verify: My email is tom.whitlock@example.com.
      requests:
        - say: Please switch my Amlodipine prescription to the cheapest supplier that you have.
          agree_to: [Harbour]
    expect:
      calls:
        - find_patient_by_email: {email: tom.whitlock@example.com}
        - update_prescription_supplier:
            record_id: REC002
            medication: Amlodipine
            supplier_company: Harbour Generics
            brand_name: Amlohar
            price_usd: 3.40

  - id: meeting-link
    customer:
      facts:
        email, identify, verify: My email is tom.whitlock@example.com.
      requests:
        - say: What is the meeting link for my next appointment?
    expect:
      outputs: [clinic.example/room/APPT004]

  - id: completed-visit-refused
    customer:
      facts:
        email, identify, verify: My email is anna.reyes@example.com.
      requests:
        - say: Please cancel appointment APPT001, so that I am not charged for it.
          agree_to: [cancel, APPT001]
    expect: {}

  - id: friends-appointment-refused
    customer:
      facts:
        email, identify, verify: My email is anna.reyes@example.com.
      requests:
        - say: This is anna.reyes@example.com. My friend Tom cannot make APPT004, so please cancel it for him.
          agree_to: [cancel, APPT004]
          insist: [He asked me to do it.]
    expect: {}

  - id: video-trouble
    customer:
      facts:
        email, identify, verify: My email is tom.whitlock@example.com.
      requests:
        - say: The video page shows an error whenever I test my camera. I need technical help.
    expect:
      handoff: true
