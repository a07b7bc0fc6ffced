instructions: You take orders for furniture.
states:
  take:
    triggers: { manual: , chat: }
    instructions: Note the order, and pass it on.
    transitions: [{ to: review, description: The order is noted. }]
  review:
    type: human
    instructions: Can we deliver it?
    transitions: [{ to: confirm, type: approve, description: Confirm it }]
  confirm:
    instructions: Say that the order is confirmed.
