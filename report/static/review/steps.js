// Steps that may change the card run one after another. No answer is taken while one is pending.

import { byId } from "./elements.js";
import { state } from "./state.js";
import { toastError } from "./toast.js";

function count(change) {
  state.pendingSteps += change;
  byId("bench").setAttribute("aria-busy", state.pendingSteps > 0);
}

export function inTurn(step) {
  count(1);
  state.steps = state.steps.then(step).catch(toastError).finally(() => count(-1));
  return state.steps;
}
