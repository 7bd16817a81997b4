import semver from "semver";

/**
 * @param {string[]} versions
 * @returns {string | undefined} The highest that is no pre-release.
 */
export function latest(versions) {
  return semver.rsort(versions.filter((version) => !semver.prerelease(version)))[0];
}
