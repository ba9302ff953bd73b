import * as z from 'zod';
import { catalogEntrySchema } from '../api/catalog.ts';
import { ceilingSchema } from '../api/ceiling.ts';
import { grantSchema } from '../api/grant-schema.ts';
import { settingsSchema, type Settings } from '../api/settings.ts';

/** For editors. JSON Schema cannot hold the rules that span fields: `check` reports those. */
export function jsonSchemas({ apiGroup }: Settings): Record<string, object> {
  const convert = (schema: z.ZodType): object => z.toJSONSchema(schema, { io: 'input', target: 'draft-7' });
  return {
    servicegrant: convert(grantSchema(apiGroup)),
    servicegrantceiling: convert(ceilingSchema(apiGroup)),
    servicenamespace: convert(catalogEntrySchema(apiGroup)),
    settings: convert(settingsSchema),
  };
}
