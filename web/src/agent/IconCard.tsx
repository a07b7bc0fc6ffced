import { useMutation } from '@tanstack/react-query'
import { useEnvironment } from '../api'
import { AgentAvatar } from '../shell/AgentAvatar'
import { Button, Card, ErrorNotice, FileButton, Row } from '../ui'

const largest = 512
const kinds = ['image/png', 'image/jpeg', 'image/webp', 'image/gif']

/** Gives the picture's centred square, as the data: URL of a PNG. */
async function crop(file: File) {
  const picture = kinds.includes(file.type) && (await createImageBitmap(file).catch(() => undefined))
  if (!picture) throw new Error(`${file.name} is not a PNG, JPEG, WebP or GIF picture.`)
  const side = Math.min(picture.width, picture.height)
  const canvas = document.createElement('canvas')
  canvas.width = canvas.height = Math.min(side, largest)
  const context = canvas.getContext('2d') as CanvasRenderingContext2D
  context.imageSmoothingQuality = 'high'
  context.drawImage(picture, (picture.width - side) / 2, (picture.height - side) / 2, side, side, 0, 0, canvas.width, canvas.height)
  return canvas.toDataURL('image/png')
}

export function IconCard({ icon, onChange }: { icon: string | null; onChange?: (icon: string | null) => void }) {
  const { agent } = useEnvironment()
  const pick = useMutation({ mutationFn: crop, onSuccess: (cropped) => onChange?.(cropped) })
  return (
    <Card title="Icon">
      <Row gap={3}>
        <AgentAvatar name={agent.name} size={48} icon={icon ?? undefined} />
        {onChange && (
          <Row gap={1}>
            <FileButton accept={kinds.join()} busy={pick.isPending} onPick={([file]) => file && pick.mutate(file)}>
              Choose a picture
            </FileButton>
            {icon && (
              <Button variant="ghost" onClick={() => onChange(null)}>
                Remove
              </Button>
            )}
          </Row>
        )}
      </Row>
      <ErrorNotice error={pick.error} />
    </Card>
  )
}
