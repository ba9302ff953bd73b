/* eslint-disable @typescript-eslint/no-deprecated -- Crossplane v1 speaks only the deprecated dialect. */
import {
  Capability,
  type Requirements,
  type Resources,
  type ResourceSelector,
  type SchemaSelector,
  type RunFunctionRequest,
} from '@crossplane-org/function-sdk-typescript';

/** Asks Crossplane for resources and reads its answers, in either dialect. */
export class Lookups {
  private selectors: Record<string, ResourceSelector> = {};
  private schemas: Record<string, SchemaSelector> = {};

  constructor(private readonly request: RunFunctionRequest) {}

  /** Undefined until Crossplane has answered, which is not the same as finding nothing. */
  find(key: string, selector: ResourceSelector): unknown[] | undefined {
    this.selectors[key] = selector;
    return this.given(key);
  }

  /** What the Composition had Crossplane send with the first call, so that nothing need be asked. */
  given(key: string): unknown[] | undefined {
    return this.answerTo(key)?.items.map((item) => item.resource);
  }

  /** False once Crossplane has said that the cluster has no such kind. Before v2.2 it cannot say. */
  mayBeServed(key: string, kind: SchemaSelector): boolean {
    if (!this.supports(Capability.CAPABILITY_REQUIRED_SCHEMAS)) return true;
    this.schemas[key] = kind;
    const answer = this.request.requiredSchemas[key];
    return answer === undefined || Object.keys(answer.openapiV3 ?? {}).length > 0;
  }

  areAnswered(): boolean {
    return Object.keys(this.selectors).every((key) => this.answerTo(key));
  }

  /** Takes back what was asked, unless Crossplane has begun to answer. */
  cancelIfUnanswered(): void {
    if (Object.keys(this.selectors).some((key) => this.answerTo(key))) return;
    this.selectors = {};
    this.schemas = {};
  }

  /** All that was asked for. Every pass must repeat it, or Crossplane takes the answers away again. */
  requirements(): Requirements | undefined {
    const { selectors, schemas } = this;
    if (Object.keys(selectors).length + Object.keys(schemas).length === 0) return undefined;
    // Crossplane fetches each dialect separately. One that does not say what it speaks gets both.
    const speaksV2 = this.supports(Capability.CAPABILITY_REQUIRED_RESOURCES);
    return { resources: selectors, extraResources: speaksV2 ? {} : selectors, schemas };
  }

  private supports(capability: Capability): boolean {
    return this.request.meta?.capabilities.includes(capability) ?? false;
  }

  private answerTo(key: string): Resources | undefined {
    return this.request.requiredResources[key] ?? this.request.extraResources[key];
  }
}
