import { connect } from './connect.js'
import { showEvent, showOwn } from './messages.js'

const element = (id) => document.getElementById(id)
const tell = (text) => (element('status').textContent = text)
const telling = (work) => (event) => work(event).catch((error) => tell(error.message))

const threadId = crypto.randomUUID()
let connection, sessionId, listening
let lastEvent = 0
let attachments = 0

async function send(event) {
  event.preventDefault()
  const [file] = element('file').files
  const typed = element('text').value
  // A variable that holds a file is locked, so each file gets a new one. The model learns of it from the text.
  const variable = file && `attachment_${++attachments}`
  const text = file ? `${typed}\n[Attached: ${file.name}, at \${{${variable}}}]` : typed
  // On a stream that is open, the answer can come before the receipt.
  const shown = showOwn(file ? `${typed}\nAttached: ${file.name}` : typed)
  element('send').disabled = true
  try {
    connection ??= await connect()
    const receipt = await connection.agent.chat(connection.workflow, { threadId, text }, { files: file && { [variable]: file } })
    sessionId = receipt.sessionId
  } catch (error) {
    shown.remove()
    throw error
  } finally {
    element('send').disabled = false
  }
  element('composer').reset()
  await listen()
}

// The stream stays open while the session waits for a person, so their answer arrives by itself.
async function listen() {
  listening?.abort()
  const { signal } = (listening = new AbortController())
  element('stop').disabled = false
  tell('Answering…')
  try {
    for await (const event of connection.agent.events(sessionId, { after: lastEvent, signal })) {
      lastEvent = event.seq || lastEvent
      showEvent(event)
      if (event.status === 'awaiting_decision') tell('Waiting for our staff.')
      if (event.type === 'decided') tell('Answering…')
    }
    await showEnd(signal)
  } catch (error) {
    if (!signal.aborted) throw error
  }
}

async function showEnd(signal) {
  const { outcome } = await connection.agent.session(sessionId, signal)
  const buttons = []
  for await (const { path } of connection.agent.files(sessionId)) buttons.push(downloadButton(path))
  // A newer message may have been sent meanwhile.
  signal.throwIfAborted()
  element('downloads').replaceChildren(...buttons)
  element('stop').disabled = true
  element('rating').hidden = false
  tell({ completed: '', cancelled: 'Stopped.' }[outcome] ?? 'The agent could not answer. Please try again.')
}

// A plain link cannot carry the token, so the page fetches the file and then saves it.
function downloadButton(path) {
  const name = path.split('/').at(-1)
  const button = Object.assign(document.createElement('button'), { type: 'button', textContent: `Download ${name}` })
  const save = async () => {
    const href = URL.createObjectURL(await connection.agent.download(sessionId, path))
    Object.assign(document.createElement('a'), { href, download: name }).click()
    URL.revokeObjectURL(href)
  }
  button.addEventListener('click', telling(save))
  return button
}

async function rate({ currentTarget: chosen }) {
  await connection.agent.feedback(sessionId, { score: Number(chosen.value) })
  for (const button of element('rating').children) button.ariaPressed = String(button === chosen)
}

async function stop() {
  await connection.agent.cancel(sessionId)
}

element('composer').addEventListener('submit', telling(send))
element('stop').addEventListener('click', telling(stop))
for (const button of element('rating').children) button.addEventListener('click', telling(rate))
