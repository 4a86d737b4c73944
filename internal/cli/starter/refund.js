/// <reference path="errand.d.ts" />

// This write only makes a receipt, so that it needs no account. A real one would fetch its service here.
/** @type {Errand.Main<{order: string, amount: number}>} */
export default function main({inputVars}) {
  return {outputVars: {receipt: `Refunded ${inputVars.amount} of order ${inputVars.order}.`}};
}
