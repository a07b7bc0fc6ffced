instructions: You lend paintings to other museums.
states:
  request:
    triggers: { manual: { requires: [{ name: letter, type: file }] } }
    instructions: Have the painting appraised.
    tools: { allow: [archmax_workflow_appraise] }
    before: { script: hooks/readable.js }
    after: { rubric: { instructions: The value is stated., max_iterations: 1 } }
    transitions: [{ to: ship, description: It is appraised. }]
  ship: { instructions: Wait for the carrier and confirm. }
