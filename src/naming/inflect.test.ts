import { expect, test } from "vitest";
import { pluralize, singularize } from "./inflect.js";

const pairs = (text: string) => text.split(/\s+/).map((pair) => pair.split("/"));

test.each(
  pairs(`rule/rules policy/policies key/keys address/addresses prefix/prefixes index/indices status/statuses
    alias/aliases analysis/analyses leaf/leafs shelf/shelves medium/media stratum/strata radius/radii child/children
    dns/dns series/series social_media/social_media foot/feet left_foot/left_foots data/datas metadata/metadatas
    archive/arc`),
)("the plural of %s is %s, as in the bridges", (one = "", many) => expect(pluralize(one)).toBe(many));

test.each(
  pairs(`rules/rule accessPolicies/accessPolicy ipAddresses/ipAddress access/access indices/index statuses/status
    aliases/alias caches/cache buildCaches/buildCache cookies/cookie allowedCookies/allowedCooky datas/data
    criteria/criterium bus/bus dns/dn directives/directive archives/archife`),
)("the singular of %s is %s, as in the bridges", (many = "", one) => expect(singularize(many)).toBe(one));
