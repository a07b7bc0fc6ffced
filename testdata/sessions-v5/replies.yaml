replies:
  - after: user
    matching: Small
    call: [{ sign_in: {} }, { get_order: { order: A } }, { get_order: { order: B } }, { refund: { order: A, amount: 60.5 } }]
  - { after: user, matching: Large, call: [{ sign_in: {} }, { get_order: { order: A } }, { refund: { order: A, amount: 200 } }] }
  - { after: user, matching: Again, call: [{ refund: { order: A, amount: 1 } }, { refund: { order: B, amount: 2 } }, { get_order: { order: B } }, { refund: { order: B, amount: 3 } }] }
  - after: user
    matching: Goodwill
    call: [{ archmax_set_variables: { variables: { voucher: 20 } } }, { archmax_advance: { to: manager, reason: Late, message: It waits. } }]
  - { purpose: reply, say: It waits. }
  - say: That is all.
