// Prints the graph of an SDK's request types as JSON, for tests/sdk.
// Usage: node sdk_types.js FILE#TYPE...     FILE is a .d.ts file, relative to node_modules.
//
// Output: {roots: [TYPE], objects: [{name, members: {KEY: TYPE}}]}
// TYPE is a union, flattened through arrays: {objects: [index], literals: [text], is_list}.
// The key "*" is an index signature. Syntax that is not handled here is an error, never an empty type.
import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parse } from "@babel/parser";

const LEAF_TYPES = /^TS(\w+Keyword|TemplateLiteralType|LiteralType|FunctionType)$/;
const NON_JSON_GLOBALS = new Set(["AbortSignal", "Date", "Response", "Uploadable"]);
// Generic types whose members are a subset of those of their first argument.
const TRANSPARENT_GENERICS = new Set(["Array", "ReadonlyArray", "Partial", "Required", "Readonly", "Omit", "Pick", "Exclude"]);

const modules = new Map();
const objectIndexes = new Map();
const objects = [];

const getName = (node) => node.name ?? node.value;

function getQualifiedName(node) {
  if (node.type === "Identifier") return [node.name];
  return [...getQualifiedName(node.left ?? node.object), getName(node.right ?? node.property)];
}

function resolveImport(scope, specifier) {
  const base = resolve(dirname(scope.file), specifier.replace(/\.m?js$/, ""));
  const file = [`${base}.d.ts`, `${base}/index.d.ts`].find(existsSync);
  if (!file) throw new Error(`${scope.file}: cannot resolve import '${specifier}'`);
  return loadModule(file);
}

// A scope maps each name to functions that return its declarations, so that imports load on demand.
function buildScope(statements, file, parent) {
  const scope = { file, parent, names: new Map(), reexports: [] };
  const declare = (name, getDeclarations) => scope.names.set(name, [...(scope.names.get(name) ?? []), getDeclarations]);
  for (const statement of statements) {
    const node = statement.declaration ?? statement;
    const getSource = () => resolveImport(scope, node.source.value);
    if (node.type === "ExportAllDeclaration") scope.reexports.push(getSource);
    if (node.type === "TSModuleDeclaration") declare(getName(node.id), () => [{ namespace: buildScope(node.body.body, file, scope) }]);
    if (/^TS(Interface|TypeAlias|Enum)Declaration$|^ClassDeclaration$/.test(node.type)) declare(node.id.name, () => [{ node, scope }]);
    for (const specifier of node.source ? (node.specifiers ?? []) : []) {
      const original = specifier.imported ?? specifier.local;
      declare(getName(specifier.exported ?? specifier.local), () =>
        specifier.type.endsWith("NamespaceSpecifier") ? [{ namespace: getSource() }] : findMember(getSource(), getName(original)));
    }
  }
  return scope;
}

function loadModule(file) {
  if (!modules.has(file)) {
    const options = { sourceType: "module", allowUndeclaredExports: true, attachComment: false, plugins: [["typescript", { dts: true }]] };
    modules.set(file, buildScope(parse(readFileSync(file, "utf8"), options).program.body, file));
  }
  return modules.get(file);
}

function findMember(scope, name) {
  return scope.names.get(name)?.flatMap((getDeclarations) => getDeclarations()) ??
    scope.reexports.flatMap((getSource) => findMember(getSource(), name));
}

function findDeclarations(scope, path) {
  for (let outer = scope; outer; outer = outer.parent) {
    const declarations = path.slice(1).reduce(
      (found, name) => found.flatMap(({ namespace }) => (namespace ? findMember(namespace, name) : [])),
      findMember(outer, path[0])).filter(({ node }) => node);
    if (declarations.length > 0) return declarations;
  }
  throw new Error(`${scope.file}: cannot resolve type '${path.join(".")}'`);
}

class Union {
  objects = new Set();
  literals = new Set();
  isList = false;
  #visited = new Set();

  // `members` is a list of [key, type node].
  #addObject(node, name, members, scope) {
    if (!objectIndexes.has(node)) {
      const object = { name, members: {} };
      objectIndexes.set(node, objects.push(object) - 1);
      for (const [key, type] of members) object.members[key] = new Union().addType(type, scope, `${name}.${key}`);
    }
    this.objects.add(objectIndexes.get(node));
  }

  #addSignatures(node, name, signatures, scope) {
    const members = signatures.filter((signature) => signature.typeAnnotation)
      .map((signature) => [signature.key ? getName(signature.key) : "*", signature.typeAnnotation.typeAnnotation]);
    this.#addObject(node, name, members, scope);
  }

  #addDeclaration({ node, scope }) {
    if (this.#visited.has(node)) return;
    this.#visited.add(node);
    if (node.type === "TSTypeAliasDeclaration") {
      this.addType(node.typeAnnotation, scope, node.id.name);
    } else if (node.type === "TSEnumDeclaration") {
      for (const member of node.body.members) this.literals.add(String(member.initializer.value));
    } else {
      this.#addSignatures(node, node.id.name, node.body.body, scope);
      for (const base of node.extends ?? []) this.addReference(getQualifiedName(base.expression), base, scope, node.id.name);
    }
  }

  addReference(path, node, scope, name) {
    const typeArguments = node?.typeArguments?.params;
    if (path[0].endsWith("Array")) this.isList = true;
    if (TRANSPARENT_GENERICS.has(path[0])) this.addType(typeArguments[0], scope, name);
    else if (path[0] === "Record") this.#addObject(node, name, [["*", typeArguments[1]]], scope);
    else if (!NON_JSON_GLOBALS.has(path.at(-1))) findDeclarations(scope, path).forEach((found) => this.#addDeclaration(found));
    return this;
  }

  addType(node, scope, name) {
    const children = node.types ?? node.elementTypes ?? node.elementType ??
      (/^TS(ParenthesizedType|TypeOperator|RestType)$/.test(node.type) ? node.typeAnnotation : undefined);
    if (node.type === "TSArrayType") this.isList = true;
    if (children) [children].flat().forEach((child) => this.addType(child, scope, name));
    else if (node.type === "TSLiteralType" && node.literal.type === "StringLiteral") this.literals.add(node.literal.value);
    else if (node.type === "TSTypeLiteral") this.#addSignatures(node, name, node.members, scope);
    else if (node.type === "TSTypeReference") this.addReference(getQualifiedName(node.typeName), node, scope, name);
    else if (!LEAF_TYPES.test(node.type)) throw new Error(`${scope.file}:${node.loc.start.line}: unsupported syntax ${node.type}`);
    return this;
  }

  toJSON() {
    return { objects: [...this.objects], literals: [...this.literals], is_list: this.isList };
  }
}

const roots = process.argv.slice(2).map((argument) => {
  const [file, type] = argument.split("#");
  return new Union().addReference(type.split("."), null, loadModule(resolve(import.meta.dirname, "node_modules", file)), type);
});
console.log(JSON.stringify({ roots, objects }));
