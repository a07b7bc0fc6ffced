instructions: You keep notes, a file for each.
states:
  write:
    triggers: { manual: }
    instructions: Write the notes, then say that you are done.
