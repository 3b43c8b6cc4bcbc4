"use strict";
// An id in capitals stands for the last one made here. If there is none, its example runs first.
const PLACEHOLDER = /\b(COHORT|GENE_SETS|JOB|MODEL|PREDICTION|CALIBRATION)_ID\b/g;
const MADE_AT = {
  COHORT_ID: "/v1/cohorts",
  GENE_SETS_ID: "/v1/gene-sets",
  JOB_ID: "/v1/jobs",
  PREDICTION_ID: "/v1/models/{model}/predictions",
  CALIBRATION_ID: "/v1/models/{model}/calibrations",
};
// A job stands for its model, and the others are of that model, so they are forgotten together.
const OF_ONE_JOB = ["JOB_ID", "MODEL_ID", "PREDICTION_ID", "CALIBRATION_ID"];
const GENE_SETS = "Cell cycle\t\tMKI67\tTOP2A\tAURKA\nInterferon\t\tIRF7\tMX1\tISG15\tOAS2\n";
const ids = {};
const failure = document.querySelector("#failure");
let paths;

function forget(name) {
  for (const each of ["JOB_ID", "MODEL_ID"].includes(name) ? OF_ONE_JOB : [name]) delete ids[each];
}

function remember(path, answer) {
  if (answer.id === ids.JOB_ID && ["cancelled", "failed"].includes(answer.status)) return forget("JOB_ID");
  for (const [name, route] of Object.entries(MADE_AT)) {
    const made = answer.predictions?.[0].id ?? answer.id;
    if (!made || path.replace(/model_\w+/, "{model}") !== route) continue;
    if (name === "JOB_ID" && answer.kind !== "train") continue;
    forget(name);
    ids[name] = made;
  }
}

function exampleGeneSets() {
  const body = new FormData();
  body.append("file", new Blob([GENE_SETS]), "Example gene sets.gmt");
  return body;
}

async function make(name, authorization) {
  const call = async (path, options = {}) => {
    const address = await filled(path.replace("{model}", "MODEL_ID"), authorization);
    const response = await fetch(address, { ...options, headers: { ...options.headers, ...authorization } });
    const answer = await response.json();
    remember(address, answer);
    if (!response.ok || answer.error) throw new Error((answer.error ?? answer).detail);
    return answer;
  };
  if (name === "MODEL_ID") {
    const { result } = await call("/v1/jobs/JOB_ID?wait=600");
    if (!result) throw new Error("The example's job was cancelled, or has not ended. Try again.");
    ids.MODEL_ID = result.model;
  } else if (name === "GENE_SETS_ID") {
    await call(MADE_AT[name], { method: "POST", body: exampleGeneSets() });
  } else {
    const [example] = Object.values(paths[MADE_AT[name]].post.requestBody.content["application/json"].examples);
    const body = await filled(JSON.stringify(example.value), authorization);
    await call(MADE_AT[name], { method: "POST", body, headers: { "Content-Type": "application/json" } });
  }
}

async function filled(text, authorization) {
  for (const name of text.match(PLACEHOLDER) ?? []) if (!ids[name]) await make(name, authorization);
  return text.replace(PLACEHOLDER, (name) => ids[name]);
}

async function prepare(request) {
  const { Authorization } = request.headers;
  const authorization = Authorization ? { Authorization } : {};
  const route = `${request.method} ${new URL(request.url, location).pathname}`;
  // Most of a job's routes need it to have ended, and so does deleting what it reads.
  const needsEnd = /JOB_ID\/(?!cancel)/.test(route) || (request.method === "DELETE" && (ids.JOB_ID || route.endsWith("JOB_ID")));
  if (needsEnd) await filled("MODEL_ID", authorization);
  request.url = await filled(request.url, authorization);
  if (typeof request.body === "string") request.body = await filled(request.body, authorization);
  // Where no file was chosen, an example stands in.
  const parts = request.body instanceof FormData ? [...request.body.values()] : [request.body];
  if (parts.some((part) => part instanceof Blob)) return;
  if (route === "POST /v1/gene-sets") request.body = exampleGeneSets();
  if (route === "POST /v1/models") {
    const exported = await fetch(await filled("/v1/models/MODEL_ID/export", authorization), { headers: authorization });
    request.body = new File([await exported.blob()], "example.riskfold");
    request.headers["Content-Type"] = "application/octet-stream";
  }
}

// A part of the description, with each reference replaced by its schema, unless it is within that one.
function inlined(part, schemas, within = []) {
  if (Array.isArray(part)) return part.map((each) => inlined(each, schemas, within));
  if (!(part instanceof Object)) return part;
  const { $ref, ...own } = part;
  const name = $ref?.split("/").at(-1);
  if (within.includes(name)) return { title: name, type: "object", ...own };
  if (name) return inlined({ ...schemas[name], ...own }, schemas, [...within, name]);
  return Object.fromEntries(Object.entries(own).map(([key, value]) => [key, inlined(value, schemas, within)]));
}

async function show() {
  // Swagger UI makes up random text to fit a pattern.
  const spec = JSON.parse(await (await fetch("/openapi.json")).text(), (key, value) => (key === "pattern" && typeof value === "string" ? undefined : value));
  ({ paths } = spec);
  paths["/v1/models"].post.requestBody.required = false;
  const resolveSubtree = async (_, path) => ({
    spec: inlined(path.reduce((part, key) => part[key], spec), spec.components.schemas),
    errors: [],
  });
  SwaggerUIBundle({
    spec,
    dom_id: "#api",
    tryItOutEnabled: true,
    // Each operation shows its own schemas. A list of them all would be built again at every click.
    defaultModelsExpandDepth: -1,
    // Swagger UI's resolver for OpenAPI 3.1 goes through the whole description for each operation.
    plugins: [{ afterLoad: ({ fn }) => (fn.resolveSubtree = resolveSubtree) }],
    validatorUrl: null,
    // Colouring a long answer takes seconds.
    syntaxHighlight: false,
    async requestInterceptor(request) {
      failure.hidden = true;
      // An error that left this function would stop Swagger UI from drawing.
      await prepare(request).catch((error) => {
        failure.textContent = `An example that this one needs did not run. ${error.message}`;
        failure.hidden = false;
      });
      return request;
    },
    responseInterceptor(response) {
      const path = new URL(response.url, location).pathname;
      if (response.status === 204) Object.keys(ids).filter((name) => path.endsWith(ids[name])).forEach(forget);
      else if (response.ok && response.obj) remember(path, response.obj);
      return response;
    },
  });
}
show();
