# What the scripted model says about the stand-in's one charge. The first reply whose conditions hold is used.
replies:
  - after: user
    call:
      - payments__getCharge: { charge: ch_1042 }

  - after: payments__getCharge
    call:
      - payments__createRefund: { body: { charge: ch_1042, amount: 8900 } }

  - after: payments__createRefund
    matching: succeeded
    say: The charge ch_1042 is refunded.

  - purpose: reply
    say: The refund waits for an approval.

  - say: I made no refund.
