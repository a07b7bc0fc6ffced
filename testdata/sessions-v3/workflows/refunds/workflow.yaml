states:
  assess:
    triggers: { manual: }
    instructions: Set the amount.
    transitions: [{ to: approve, description: A refund is due. }]
  approve:
    type: human
    instructions: Pay this refund?
    transitions: [{ to: pay, type: approve, description: Pay it }, { to: book, description: Have the script pay it }]
  pay:
    instructions: Refund it.
    tools: { allow: [{ tool: refund, args: { amount: "${{amount}}" } }] }
  book:
    type: code
    script: scripts/book.js
    tools: { allow: [refund, mail] }
