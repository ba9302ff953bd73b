/* eslint-disable @typescript-eslint/no-deprecated -- Crossplane v1 speaks only the deprecated dialect. */
import {
  Capability,
  type Requirements,
  type Resources,
  type ResourceSelector,
  type RunFunctionRequest,
} from '@crossplane-org/function-sdk-typescript';

/** Asks Crossplane for resources and reads its answers, in either dialect. */
export class Lookups {
  private readonly selectors: Record<string, ResourceSelector> = {};

  constructor(private readonly request: RunFunctionRequest) {}

  /** Undefined until Crossplane has answered, which is not the same as finding nothing. */
  find(key: string, selector: ResourceSelector): unknown[] | undefined {
    this.selectors[key] = selector;
    return this.answerTo(key)?.items.map((item) => item.resource);
  }

  areAnswered(): boolean {
    return Object.keys(this.selectors).every((key) => this.answerTo(key));
  }

  /** All that was asked for. Every pass must repeat it, or Crossplane takes the answers away again. */
  requirements(): Requirements | undefined {
    if (Object.keys(this.selectors).length === 0) return undefined;
    // Crossplane fetches each dialect separately. One that does not say what it speaks gets both.
    const speaksV2 =
      this.request.meta?.capabilities.includes(Capability.CAPABILITY_REQUIRED_RESOURCES) ?? false;
    return { resources: this.selectors, extraResources: speaksV2 ? {} : this.selectors, schemas: {} };
  }

  private answerTo(key: string): Resources | undefined {
    return this.request.requiredResources[key] ?? this.request.extraResources[key];
  }
}
