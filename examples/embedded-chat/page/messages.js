// Everything is added as text, so nothing that a model or a visitor writes can become markup.
const list = document.getElementById('messages')
// These are the answers of which only fragments have come, by their ids.
const unfinished = new Map()

function addMessage(className = '') {
  return list.appendChild(Object.assign(document.createElement('p'), { className }))
}

export function showOwn(text) {
  const message = addMessage('own')
  message.textContent = text
  list.scrollTop = list.scrollHeight
  return message
}

export function showEvent({ type, messageId, text }) {
  if (type === 'agent-text-delta') {
    if (!unfinished.has(messageId)) unfinished.set(messageId, addMessage())
    unfinished.get(messageId).append(text)
  } else if (type === 'agent-text') {
    // The whole text replaces the fragments, since a dropped connection can lose some.
    const message = unfinished.get(messageId) ?? addMessage()
    message.textContent = text
    unfinished.delete(messageId)
  } else if (type === 'agent-text-discarded') {
    unfinished.get(messageId)?.remove()
    unfinished.delete(messageId)
  }
  list.scrollTop = list.scrollHeight
}
