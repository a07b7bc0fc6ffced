/**
 * No more than owed
 *
 * Does the sum again in code, so an invoice goes to the approver only if it is covered by goods that arrived.
 */
export default async function ({ to, variables: { order, amount } }) {
  if (to !== "memo") return ok();
  if (typeof amount !== "number" || amount <= 0) return correct("Set amount to a number above 0, such as 120.5.");

  const orders = await tools.readFile({ file_path: "skills/payables/assets/orders.csv" });
  const lines = orders.trim().split("\n").map((line) => line.split(",")).filter(([id]) => id === order);
  if (lines.length === 0) return correct(`${order} is not one of our orders. Ask the supplier.`);

  const pence = (pounds) => Math.round(pounds * 100);
  const owed = lines.reduce((sum, [, , , , received, price]) => sum + received * pence(price), 0);
  const sums = `${amount.toFixed(2)} is billed and ${(owed / 100).toFixed(2)} is owed for ${order}.`;
  return pence(amount) <= owed ? ok(sums) : correct(`${sums} Ask the supplier.`);
}
