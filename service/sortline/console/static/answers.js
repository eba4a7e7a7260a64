// Hooks that tie a view to the service's answers.

import { same } from "./json.js";
import { useEffect, useRef, useState } from "./ui.js";

/**
 * The answer to `ask()`, asked afresh whenever `question` (any JSON, or null for none) changes.
 *
 * One request runs at a time, and an answer to an older question is dropped, so answers cannot
 * race. `value` is the last good answer, and `fresh` says whether it answers this question.
 * `delay` waits for typing to pause, and `every` asks again and again; both are in milliseconds.
 */
export function useAnswer(question, ask, { delay = 0, every = 0 } = {}) {
  const key = JSON.stringify(question);
  const [round, setRound] = useState(0);
  const [settled, setSettled] = useState({});
  const queue = useRef(Promise.resolve());

  useEffect(() => {
    if (question === null) return;
    let wanted = true;
    let timer = setTimeout(enqueue, delay);
    function enqueue() {
      queue.current = queue.current.then(run);
    }
    async function run() {
      if (!wanted) return;
      const outcome = await ask().then(
        (value) => ({ value }),
        (error) => ({ error }),
      );
      if (!wanted) return;
      setSettled((last) => {
        const next = { key, value: last.value, ...outcome };
        return every && same(last, next) ? last : next;
      });
      if (every) timer = setTimeout(enqueue, every);
    }
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [key, round]);

  const answered = settled.key === key;
  return {
    value: settled.value,
    error: answered ? settled.error : undefined,
    fresh: answered && !settled.error,
    pending: question !== null && !answered,
    reload: () => setRound((count) => count + 1),
  };
}

/** Something that the operator sets off. It cannot be started twice at once. */
export function useAction(act) {
  const [state, setState] = useState({});
  const running = useRef(false);
  async function run(...given) {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    setState(
      await act(...given).then(
        (value) => ({ value }),
        (error) => ({ error }),
      ),
    );
    running.current = false;
  }
  return { ...state, run };
}
