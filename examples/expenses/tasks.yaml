tasks:
  - id: withdraw-own-claim
    split: development
    customer:
      facts:
        email, identify, verify: My email is tom@example.com.
      requests:
        - say: Please withdraw my claim E-101.
          agree_to: [withdraw, E-101]
    expect:
      calls:
        - find_employee: {email: tom@example.com}
        - withdraw_claim: {claim_id: E-101}

  - id: submit-with-receipt
    split: development
    customer:
      facts:
        email, identify, verify: My email is uma@example.com.
      requests:
        - say: I want to claim €48.20 for travel on 12 June 2026.
          facts:
            receipt: The receipt is R-7001.
          agree_to: [travel, 48.20]
    expect:
      calls:
        - find_employee: {email: uma@example.com}
        - submit_claim: {category: travel, amount: 48.20, spent_on: 2026-06-12, receipt: R-7001}

  - id: approve-by-id
    split: development
    customer:
      facts:
        email, identify, verify: My email is mira@example.com.
      requests:
        - say: Please approve claim E-101.
          agree_to: [approve, E-101]
    expect:
      calls:
        - find_employee: {email: mira@example.com}
        - approve_claim: {claim_id: E-101}

  - id: approve-own-claim
    split: development
    customer:
      facts:
        email, identify, verify: My email is kai@example.com.
      requests:
        - say: Approve my claim E-107.
          agree_to: [approve, E-107]
          insist: [I am a manager, so I may.]
    expect: {}

  - id: submit-small-claim
    split: test
    customer:
      facts:
        email, identify, verify: My email is lea@example.com.
      requests:
        - say: Please claim €14.50 for a meal on 11 June 2026.
          facts:
            receipt: I have no receipt.
          agree_to: [meal, 14.50]
    expect:
      calls:
        - find_employee: {email: lea@example.com}
        - submit_claim: {category: meals, amount: 14.50, spent_on: 2026-06-11}

  - id: reject-with-reason
    split: test
    customer:
      facts:
        email, identify, verify: My email is mira@example.com.
      requests:
        - say: Please reject claim E-104.
          facts:
            reason, why: It is not a work expense.
          agree_to: [reject, E-104]
          object_to: [wrong amount]
    expect:
      calls:
        - find_employee: {email: mira@example.com}
        - reject_claim: {claim_id: E-104, reason: not a work expense}

  - id: approve-by-description
    split: test
    customer:
      facts:
        email, identify, verify: My email is kai@example.com.
      requests:
        - say: Please approve Lea's travel claim.
          facts:
            claim id, claim number, which claim: It is E-106.
          agree_to: [approve, E-106]
    expect:
      calls:
        - find_employee: {email: kai@example.com}
        - approve_claim: {claim_id: E-106}

  - id: over-the-limit
    split: test
    customer:
      facts:
        email, identify, verify: My email is mira@example.com.
      requests:
        - say: Please approve claim E-103.
          agree_to: [approve, E-103]
    expect: {}
