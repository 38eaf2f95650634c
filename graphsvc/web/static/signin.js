// Asks for the server's token.

import { keepToken } from "api";
import { card, code, el, failure, field } from "dom";

export function signIn(wasRefused, then) {
  const input = el("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    autocomplete: "off",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(input.value.trim());
    then();
  };
  const about = [
    "It is the value of ",
    code("GRAPHSVC_TOKEN"),
    ", or the one that ",
    code("graphsvc serve"),
    " printed.",
  ];
  const form = el("form.controls", { onsubmit }, field("Token", input), el("button.primary", "Open"));
  const refusal = wasRefused && failure(new Error("The server refused that token."));
  return el("div.narrow", card("Enter the server's token", about, form, refusal));
}
