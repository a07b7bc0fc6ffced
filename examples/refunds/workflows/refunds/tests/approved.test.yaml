title: A refund waits for a person
description: The agent looks the charge up, and refunds it only once someone has approved the call.
trigger: { id: warning }
variables: { data: { object: { charge: ch_1042 } } }
mocks:
  - { tool: payments__getCharge, result: { amount: 8900, amount_refunded: 0 } }
  - { tool: payments__createRefund, result: { status: succeeded } }
steps:
  - send: ch_1042
  - parked: { channel: decision, tool: payments__createRefund }
  - decide: { to: approve }
  - succeeded: true
  - calledTool: { name: payments__createRefund, input: { body: { charge: ch_1042, amount: 8900 } } }
