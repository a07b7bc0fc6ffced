instructions: Follow the thread.
states:
  read:
    triggers: { manual: }
    instructions: Read the newest payload.
