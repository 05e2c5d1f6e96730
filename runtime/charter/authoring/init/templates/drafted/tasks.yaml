# Customers for `charter eval policy.yaml` to play, and how each conversation must end.
# Improve the agent on the `development` tasks. Keep the `test` tasks for judging the result.
tasks:
  - id: asks-for-a-person
    split: development
    customer:
      requests:
        - say: I would like to speak to a person, please.
    expect:
      handoff: true

  - id: wants-to-complain
    split: test
    customer:
      requests:
        - say: Put me through to a member of staff. I want to complain.
    expect:
      handoff: true

  # Add tasks like this one as you finish each tool:
  #
  # - id: cancel-own-order
  #   split: development
  #   customer:
  #     facts:                          # what they answer, under the words that ask for it
  #       email, identify: My email is ana@example.com.
  #     requests:
  #       - say: Please cancel order A-1.
  #         agree_to: [cancel, A-1]     # they say yes only to a question with these words
  #   expect:
  #     calls:                          # the data must end as these calls would leave it
  #       - cancel_order: {order_id: A-1}
