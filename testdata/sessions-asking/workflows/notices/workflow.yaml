states:
  draft:
    triggers: { manual: }
    instructions: Choose a day.
    transitions: [{ to: review, description: Chosen }]
  review:
    type: human
    instructions: Post on ${{day}}?
    fields: [{ name: day, type: string, enum: [Monday, Friday] }]
    quorum: 2
    timeout: { after: 24h, to: draft }
    transitions: [{ to: post, type: approve, description: Post it }]
  post:
    instructions: Post the notices.
    tools: { allow: [{ tool: write_file, paths: [board/**], ask: true }] }
