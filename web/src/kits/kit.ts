import { api, unchanged, type Schemas } from '../api'

export type Kit = Schemas['Kit']

/** With `over`, it is refused if anyone has changed the kit since that revision. */
export const changeKit = ({ slug }: Kit, change: Schemas['KitChange'], over?: number) =>
  api.PATCH('/kits/{kit}', {
    params: { path: { kit: slug }, header: over === undefined ? undefined : unchanged(String(over)) },
    body: change,
  })

export const linkNames = ({ links }: Kit) => links.map(({ agent, environment }) => `${agent}/${environment}`)
