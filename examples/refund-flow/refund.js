/** @param {Errand.Args<{order: string}>} call */
export default async function main({inputVars, tools}) {
  const {body: order} = await tools.call("shop.get_order", {id: inputVars.order});
  // The function waits here until a person decides.
  const {body: refund} = await tools.call("shop.refund", {id: inputVars.order, cents: order.cents});
  const {body: receipt} = await tools.call("shop.get_receipt", {id: refund.id});
  await tools.call("mail.send_email", {
    to: order.customer,
    subject: "Your refund",
    body: "The receipt is attached.",
    attachments: [{filename: "receipt.pdf", contentType: receipt.contentType, base64: receipt.base64}],
  });
  return {outputVars: {refund: refund.id}};
}
