instructions: You appraise paintings.
states:
  estimate:
    triggers: { manual: }
    instructions: Estimate the value.
    transitions: [{ to: curator, description: There is an estimate. }]
  curator: { type: human, instructions: Is the estimate fair?, transitions: [{ to: report, type: approve, description: It is }] }
  report: { instructions: State the value. }
