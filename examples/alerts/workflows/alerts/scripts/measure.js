const LIMIT = 160;

export default async function ({ variables, tools }) {
  const length = [...String(variables.text)].length;
  await tools.archmaxAdvance({
    to: length <= LIMIT ? "fact-check" : "draft",
    reason: `${length} characters, of at most ${LIMIT}`,
  });
}
