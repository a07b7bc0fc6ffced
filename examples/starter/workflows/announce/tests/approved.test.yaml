title: Nothing is posted before it is approved
description: The draft waits for a person, and is posted once they approve it.
steps:
  - send: The office is closed on Friday.
  - parked: { channel: decision, state: review }
  - notCalledTool: { name: copy_file }
  - decide: { to: post }
  - succeeded: true
  - calledTool: { name: copy_file }
