// The reply is the very text that was checked: no model words it again.
export default async function ({ variables, tools }) {
  await tools.archmaxAddMessage({ text: variables.text });
}
