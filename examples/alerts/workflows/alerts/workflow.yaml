title: Text the passengers
instructions: You turn a tram operator's incident reports into text messages for passengers.
runtime: { engine: archmax-harness, version: "3" }

states:
  draft:
    triggers: { manual: , chat: }
    instructions: |
      Set the variable text to one message of at most 160 characters: the line, what is disrupted, until when, and what
      passengers can do instead. Use only facts from the report. If a note has sent your draft back, fix what it names.
    requires: [text]
    locks: [text]
    budget: { maxTurns: 5 }
    transitions:
      - { to: measure, description: The draft is in the variable text. }

  measure: # Models count characters badly, so a script does it.
    type: code
    script: scripts/measure.js
    transitions:
      - { to: fact-check, description: The text fits in one message. }
      - { to: draft }

  fact-check: # A second model, which had no part in the draft.
    type: grader
    instructions: |
      Read the variable text, and the incident report in the session's history. The text passes if the report supports
      each of its claims. If it fails, give as your reason the claim that the report does not support.
    budget: { maxTurns: 5 }
    transitions:
      - { to: ready, description: The report supports every claim. }
      - { to: draft, description: A claim is wrong or is not in the report. }

  ready:
    type: code
    script: scripts/ready.js
