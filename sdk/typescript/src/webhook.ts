import type { WebhookEvent } from "./types.js";

const toleranceSeconds = 300;

const fromBase64 = (text: string) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

/**
 * Gives the event in a webhook's request, and throws unless Errand signed it in the last five minutes.
 *
 * @param body The request's body as it came, before any parsing.
 * @param secret The notifier's `whsec_` secret.
 */
export async function verifyWebhook(
  body: string | Uint8Array,
  headers: Headers | Record<string, string | string[] | undefined>,
  secret: string,
): Promise<WebhookEvent> {
  const given = new Headers(headers as HeadersInit);
  const timestamp = given.get("Webhook-Timestamp");
  const age = Math.abs(Date.now() / 1000 - Number(timestamp));
  if (!(age <= toleranceSeconds)) throw new Error("The webhook's timestamp is missing, or over five minutes from now.");

  const text = typeof body === "string" ? body : new TextDecoder().decode(body);
  const signed = new TextEncoder().encode(`${given.get("Webhook-Id")}.${timestamp}.${text}`);
  const keyBytes = fromBase64(secret.replace(/^whsec_/, ""));
  const key = await crypto.subtle.importKey("raw", keyBytes, { name: "HMAC", hash: "SHA-256" }, false, ["verify"]);
  for (const [signature] of (given.get("Webhook-Signature") ?? "").matchAll(/(?<=v1,)[A-Za-z0-9+/]{43}=/g)) {
    if (await crypto.subtle.verify("HMAC", key, fromBase64(signature), signed)) return JSON.parse(text);
  }
  throw new Error("The webhook's signature does not match. Check the secret, and pass the body unparsed.");
}
