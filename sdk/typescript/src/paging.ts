import { bodyOf } from './types.js'

/** Gives every item of a list. It asks for a page only when the one before is used up. */
export async function* paginate<Item>(
  getPage: (cursor: string | undefined) => Promise<{ data?: { items: Item[]; next?: string } }>,
): AsyncGenerator<Item, void> {
  let cursor: string | undefined
  do {
    const page = await bodyOf(getPage(cursor))
    yield* page.items
    cursor = page.next
  } while (cursor)
}
