// Prediction from the model file, as docs/model-format.md specifies it.
// A row maps each column name to a number, a level string, or null for a missing value.

/** Returns a function from a row to `{ values, label, paths }`. `paths` has each member's visited nodes or rules. */
function createPredictor(model) {
  const classes = model.target.levels ?? [];
  const hasSoftVoting = "priors" in model.options;
  const levelIndices = new Map(
    model.inputs
      .filter((field) => field.levels)
      .map(({ name, levels }) => [name, new Map(levels.map((level, index) => [level, index]))]),
  );
  const isUnseen = (column, value) => levelIndices.has(column) && !levelIndices.get(column).has(value);
  const toNumber = (column, value) => levelIndices.get(column)?.get(value) ?? value;

  /** Returns undefined if `test` is undecided for `row`. */
  function findBranch(test, row) {
    const value = row.get(test.column);
    if (value === null) return test.missing;
    if (test.cuts && isUnseen(test.column, value)) return undefined;
    const index = test.levels
      ? test.levels.indexOf(value)
      : (test.cuts ?? []).filter((cut) => cut < toNumber(test.column, value)).length;
    return index < 0 ? undefined : (test.branches?.[index] ?? index);
  }

  /** Returns the fraction of `row` that takes each branch. */
  function computeBranchFractions(tree, { split, first_child }, row) {
    const value = row.get(split.column);
    if (split.band && value !== null && split.band.low < value && value < split.band.high) {
      const cut = split.cuts[0];
      const edge = value <= cut ? split.band.low : split.band.high;
      const oppositeFraction = (value - edge) / (cut - edge) / 2;
      return value <= cut ? [1 - oppositeFraction, oppositeFraction] : [oppositeFraction, 1 - oppositeFraction];
    }
    const children = tree.nodes.slice(first_child, first_child + (split.arity ?? 2));
    const tests = [split, ...(split.surrogates ?? [])];
    const selectedBranch =
      tests.map((test) => findBranch(test, row)).find((branch) => branch !== undefined) ?? split.fallback;
    if (selectedBranch !== undefined) return children.map((_, branch) => Number(branch === selectedBranch));
    const totalWeight = sum(children.map((child) => child.weight));
    return children.map((child) => (totalWeight > 0 ? child.weight / totalWeight : 1 / children.length));
  }

  function matchesCondition(condition, row) {
    const { column, levels, known = true, above = -Infinity, at_most = Infinity } = condition;
    const value = row.get(column);
    if (value === null) return condition.missing;
    if (isUnseen(column, value)) return condition.unseen;
    return (
      known && (levels ? levels.includes(value) : above < toNumber(column, value) && toNumber(column, value) <= at_most)
    );
  }

  function evaluateEquation({ intercept, terms, low = -Infinity, high = Infinity }, row) {
    let total = intercept;
    for (const { column, levels, coefficient, fill } of terms) {
      const value = row.get(column);
      const isImputed = levels ? value === null || isUnseen(column, value) : !Number.isFinite(value);
      total += coefficient * (isImputed ? fill : levels ? Number(levels.includes(value)) : toNumber(column, value));
    }
    return Math.min(Math.max(total, low), high);
  }

  /** Returns the class probabilities of a leaf or rule or, in regression, an array of one value. */
  function predictOutput(output, row) {
    if (classes.length === 0) return [output.equation ? evaluateEquation(output.equation, row) : output.mean];
    return output.probabilities ?? output.counts.map((weight) => weight / output.weight);
  }

  /** Returns the class of minimum expected cost or, without `costs`, maximum probability. The first wins a tie. */
  function chooseLabel(probabilities, costs) {
    const classCount = probabilities.length;
    const computeExpectedCost = (label) =>
      sum(probabilities.map((probability, trueLabel) => probability * costs[trueLabel * classCount + label]));
    const scores = costs ? probabilities.map((_, label) => -computeExpectedCost(label)) : probabilities;
    const findMax = (numbers) => numbers.reduce((max, number) => Math.max(max, number));
    const tieThreshold = findMax(scores) - 1e-12 * (costs ? findMax(costs) : 1);
    return scores.findIndex((score) => score >= tieThreshold);
  }

  const makeZeros = () => Array(classes.length || 1).fill(0);
  const addWeighted = (sums, values, weight = 1) => values.forEach((value, index) => (sums[index] += weight * value));

  function predictTree(tree, row) {
    const values = makeZeros();
    const path = [];
    for (const stack = [[0, 1]]; stack.length > 0; ) {
      const [nodeIndex, weight] = stack.pop();
      const node = tree.nodes[nodeIndex];
      path.push(nodeIndex);
      if (!node.split) {
        addWeighted(values, predictOutput(node, row), weight);
        continue;
      }
      const fractions = computeBranchFractions(tree, node, row);
      const children = fractions.map((fraction, branch) => [node.first_child + branch, weight * fraction]);
      for (const child of children.reverse()) if (child[1] > 0) stack.push(child);
    }
    return { values, label: chooseLabel(values, model.costs), path };
  }

  function predictRules(ruleSet, row) {
    const ruleNumbers = ruleSet.rules.flatMap((rule, index) =>
      (rule.conditions ?? []).every((condition) => matchesCondition(condition, row)) ? [index + 1] : [],
    );
    if (ruleSet.combine === "first" || ruleNumbers.length === 0) {
      const rule = ruleNumbers.length > 0 ? ruleSet.rules[ruleNumbers[0] - 1] : ruleSet.otherwise;
      const values = predictOutput(rule, row);
      return {
        values,
        label: model.costs ? chooseLabel(values, model.costs) : classes.indexOf(rule.class),
        path: [ruleNumbers[0] ?? 0],
      };
    }
    const sums = makeZeros();
    const rules = ruleNumbers.map((number) => ruleSet.rules[number - 1]);
    for (const rule of rules) {
      if (hasSoftVoting) addWeighted(sums, predictOutput(rule, row), rule.vote);
      else if (classes.length > 0) sums[classes.indexOf(rule.class)] += rule.vote;
      else addWeighted(sums, predictOutput(rule, row));
    }
    const total = classes.length > 0 ? sum(rules.map((rule) => rule.vote)) : rules.length;
    const values = sums.map((value) => value / total);
    return { values, label: chooseLabel(values, model.costs), path: ruleNumbers };
  }

  /** Predicts the event class from the decision threshold up, and below it the most probable other class. */
  function applyThreshold(prediction) {
    if (!model.threshold) return prediction;
    const eventLabel = classes.indexOf(model.threshold.class);
    const isEvent = prediction.values[eventLabel] >= model.threshold.probability * (1 - 1e-10);
    return { ...prediction, label: isEvent ? eventLabel : chooseLabel(prediction.values.with(eventLabel, -1)) };
  }

  return (givenRow) => {
    const row = new Map(givenRow);
    for (const { name, na_values = [], na_numbers = [], na_ranges = [] } of model.inputs) {
      const value = row.get(name);
      const isInRange = na_ranges.some(({ low = -Infinity, high = Infinity }) => low <= value && value <= high);
      if (na_values.includes(value) || na_numbers.includes(value) || isInRange) row.set(name, null);
    }
    const predictions = model.members.map((member) => (member.nodes ? predictTree : predictRules)(member, row));
    const paths = predictions.map((prediction) => prediction.path);
    if (predictions.length === 1) return applyThreshold({ ...predictions[0], paths });
    const sums = makeZeros();
    for (const { values, label } of predictions) {
      if (classes.length > 0 && !hasSoftVoting) sums[label] += Math.max(values[label], 1e-9);
      else addWeighted(sums, values);
    }
    const total = classes.length > 0 ? sum(sums) : predictions.length;
    const values = sums.map((value) => value / total);
    return applyThreshold({ values, label: chooseLabel(values, model.costs), paths });
  };
}
