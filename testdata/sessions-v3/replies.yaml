replies:
  - { state: assess, after: user, call: [{ archmax_set_variables: { variables: { amount: 40 } } }, { archmax_advance: { to: approve, reason: Due, message: It waits. } }] }
  - { state: pay, after: decision, call: { refund: { amount: 40 } } }
  - { state: pay, after: user, call: { refund: { amount: 40 } } }
  - say: That is all.
