replies:
  - state: take
    after: user
    matching: Wait for
    call: { archmax_wait: { reason: The payment is missing } }
  - state: take
    say: I have noted the order.
    call: { archmax_advance: { to: review, reason: The order is noted } }
  - purpose: reply
    say: The order is being reviewed.
  - state: confirm
    say: The order is confirmed.
