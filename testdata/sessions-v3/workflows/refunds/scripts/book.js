export default async ({ tools }) => {
  await tools.refund({ amount: 40 });
  await tools.mail({});
};
