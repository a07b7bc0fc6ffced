title: Help with an order
instructions: You help the customers of a furniture shop. Write short, plain text without Markdown.

states:
  help:
    triggers:
      chat:
        requires: [tenant_id]
        returns: [{ name: summary, type: file }] # the only file that the customer can download
    instructions: >-
      Read the customer's message and any attached file. Before each answer, write a summary of the case
      to scratchpad/summary.txt, and set the variable summary to that path.
    tools:
      allow: [read_file, { tool: write_file, paths: scratchpad/** }]
    transitions:
      - { to: staff, description: The customer wants a refund that our staff have not answered yet. }

  staff:
    type: human
    title: A refund
    instructions: Should this customer get a refund? Say so in your comment.
    transitions:
      - { to: help, type: approve, description: Pass my comment on }
