import { useQuery } from '@tanstack/react-query'
import { request } from '../api'
import { Avatar } from '../ui'

/** The address of the icon in an environment's draft. The hash tells one icon from the next, and is not sent. */
export const iconAddress = (environmentUrl: string, hash: string) => `${environmentUrl}/icon#${hash}`

async function asDataUrl(address: string) {
  const picture = await (await request(address)).blob()
  return new Promise<string>((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve(reader.result as string)
    reader.onerror = () => reject(new Error('The icon could not be read.'))
    reader.readAsDataURL(picture)
  })
}

/** Takes an iconAddress or a data: URL. It fetches the icon itself, since a browser would keep showing the old one for the same URL. */
export function AgentAvatar({ name, size, icon = '' }: { name: string; size?: number; icon?: string }) {
  const { data } = useQuery({ queryKey: [icon], queryFn: () => asDataUrl(icon), enabled: icon.startsWith('/'), staleTime: 'static' })
  return <Avatar name={name} size={size} src={icon.startsWith('data:') ? icon : data} />
}
