// All of a browser's windows share one sign-in, so each window remembers the organization that it shows and names it in every request.

const key = 'organization'

export const publicRoot = '/api/v1'

/** Starts a URL that names the window's organization, for a download, a picture or a stream. It is set before any page renders. */
export let apiRoot = publicRoot

/** A link may name an organization. Otherwise a window keeps its own across reloads. */
function remembered() {
  const address = new URL(location.href)
  const linked = address.searchParams.get(key)
  if (!linked || !/^[\w-]+$/.test(linked)) return sessionStorage.getItem(key)
  address.searchParams.delete(key)
  history.replaceState(history.state, '', address)
  return linked
}

let shown = remembered()
let amongSeveral = false
let leaving = false

/** The id of the window's organization. There is none until the first answer about the account. */
export const shownOrganization = () => shown

export function keepOrganization(id: string, isAmongSeveral: boolean) {
  shown = id
  apiRoot = `${publicRoot}/in/${id}`
  amongSeveral = isAmongSeveral
  if (!leaving) sessionStorage.setItem(key, id)
}

/** The next load of the app shows the sign-in's active organization. Until then, requests still name this one. */
export function forgetOrganization() {
  leaving = true
  sessionStorage.removeItem(key)
}

/** A link that is copied, or opened in a new window, must lead to this window's organization. A plain click ignores the address. */
function nameInLink({ target }: Event) {
  const link = target instanceof Element ? target.closest('a') : null
  if (!link || !shown || !amongSeveral || link.origin !== location.origin || link.pathname.startsWith('/api/')) return
  const query = new URLSearchParams(link.search)
  query.set(key, shown)
  link.search = query.toString()
}

for (const event of ['pointerdown', 'focusin']) addEventListener(event, nameInLink, { capture: true })
